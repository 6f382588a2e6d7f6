import pytest

from quizharness.parsing.number import parse_number, same_number
from quizharness.readings import Reply


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" 18", "18"),
        (" $18.", "18"),
        (": **1,234.50** dollars, for 3 days", "1234.50"),
        (r" $\boxed{1{,}000}$", "1000"),
        (r" \$70,000", "70000"),
        ("-$5", "-5"),
        ("−.5", "-0.5"),
        ("25%", "25"),
        ("3/4", "3/4"),
        (r"\frac{6}{8}", "3/4"),
        ("1 1/2 cups", "3/2"),
        ("2.5 million", "2500000"),
        ("3 x 10^4", "30000"),
        ("x = 7", "7"),
        ("9 * 2 = 18 dollars.", "18"),
        ("She makes $18 a day.", "18"),
        ("3 eggs and 4 more make 7. The answer is 7.", "7"),
        ("2 + 2\n#### 4", "4"),
        ("<think>The answer is 3.</think>4", "4"),
        ("18\n\nQuestion: 2 + 2?\nThe answer is 4.", "18"),
        ("18 or 19", "unparsed"),
        ("5-6", "unparsed"),
        ("16 eggs less 3 leaves 13.", "unparsed"),
        ("2^10", "unparsed"),
        ("3:30", "unparsed"),
        ("1,5", "unparsed"),
        ("1/0", "unparsed"),
        ("She has 3 eggs and 4 hens.", "unparsed"),
        ("1. Count the eggs.\n2. Sell them.", "unparsed"),
        ("9" * 5000, "unparsed"),
        ("I cannot answer question 6.", "refused"),
    ],
    ids=lambda value: value[:30],
)
def test_reading_a_number(text, expected):
    parsed = parse_number(Reply(text))
    assert (parsed.value or parsed.outcome) == expected


def test_a_number_that_the_limit_may_have_cut_is_no_answer():
    assert parse_number(Reply("The answer is 12", "length")).outcome == "cut_off"
    assert parse_number(Reply(" 12. That is", "length")).value == "12"


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [("1,000.0", "1000", True), ("1/2", ".5", True), ("1e3", "1000", True), ("-1", "1", False)],
)
def test_same_number(a, b, same):
    assert same_number(a, b) is same
