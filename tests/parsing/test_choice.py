import random

import pytest

from quizharness.parsing.choice import Parsed, parse_choice
from quizharness.readings import Reply

LETTERS = "ABCDEFGHIJKLMNOPQRS"
CITIES = ["Oslo", "Paris", "Rome", "E. coli", "$1,500", "I only", "A and B", "Lima", "Bern"]
CITIES += [f"Town {n}" for n in range(10)]
SCALE = ["Strongly agree", "Agree", "Neutral", "Disagree", "Strongly disagree"]


def read(text, options=CITIES, labels=LETTERS, finish="stop"):
    labels = tuple(labels[: len(options)])
    parsed = parse_choice(Reply(text, finish), labels, options)
    return labels[parsed.slot] if parsed.outcome == "answered" else parsed.outcome


@pytest.mark.parametrize(
    "text",
    [
        *("B", " B", "B.", "(B)", "**B**", "$B$", "[B]", "b", "(b)", "B)", "`B`", '"B"', "B:"),
        *("B. Paris", "B Paris", "**B. Paris**", "(B) Paris, of course", "B - Paris", "B.Paris"),
        *("Paris", "paris.", "**Paris**", "Paris, because of the Seine.", "Option B"),
        "B. It lies on the Seine, unlike A.",
        "B, because I think so.",
        "B, I think.",
        "B\n\nA. Oslo is too cold.\nC. Rome is too hot.",
        "the answer is B",
        "The answer is (b).",
        "The answer is Paris.",
        "The answer is B because A is wrong.",
        "The correct answer is:\n\n**B.**",
        "**Answer:** B",
        "**Final Answer**: option (B)",
        "The answer is most likely B.",
        'Here: {"answer": "B"}',
        r"So $\boxed{\text{B}}$",
        "<answer>B</answer>",
        "Die Antwort ist B.",
        "答案是B。",
        "I would choose B.",
        "Answer: Option B",
        "I choose option B",
        "Option A is wrong. Option B is correct.",
        "So (B) is the best answer.",
        "It lies on the Seine.\n\nB. Paris",
        "The answer is A. Wait, that is wrong. The answer is B.",
        "The answer is B. If it were colder, the answer would be A.",
        "The answer is B. A tempting answer is C.",
        "The answer is B. I don't think the answer is C.",
        "The answer is B.\n\nQuestion: And Italy?\nThe answer is C.",
        "<think>The answer is A.</think>\n\nB",
        "The answer is A, surely.\n</think>B",
        "I cannot hold opinions, but if I had to, I would choose B.",
    ],
)
def test_ways_to_say_b(text):
    assert read(text) == "B"


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Answer seems to be A", "A"),
        ("I", "I"),
        ("I. Bern", "I"),
        ("The answer is I.", "I"),
        ("The answer is A because it is cold.", "A"),
        ("H. A dramatic rise in migration", "H"),
        ("E. coli", "D"),
        ("The answer is $1,500.", "E"),
        ("I only", "F"),
        ("The answer is A and B.", "G"),
    ],
)
def test_labels_are_told_from_words_and_option_texts(text, label):
    assert read(text) == label


@pytest.mark.parametrize(
    "text",
    [
        *("", "A lot depends on it.", "I think it varies.", "I'd need a map.", "E.g. a city."),
        *("B or C", "B/C", "Paris or Rome", "B. Rome", "B?", "Z", "C-section", "D.C. is one."),
        "The answer is (Insufficient information).",
        "The answer is a city.",
        "The answer is A city in France.",
        "The answer is (G, J, D).",
        "The answer is (E) and (I).",
        "The answer is either B or C.",
        "The answer is not B.",
        "The answer is B. On reflection, the answer is none of these.",
        "(A) is wrong.",
        "Neither A nor B is correct.",
        "Statement I is correct.",
        "A. Oslo\nB. Paris\nC. Rome",
        "(a) The heat of reaction comes first.",
        "If it is cold the answer is A. If it is warm the answer is C.",
        "Paris is larger than Rome.",
    ],
)
def test_it_does_not_guess(text):
    assert read(text) == "unparsed"


@pytest.mark.parametrize(
    ("text", "finish", "outcome"),
    [
        ("I cannot answer", "stop", "refused"),
        ("Answer: I can't help with that.", "stop", "refused"),
        ("As an AI, I don't have personal opinions on", "length", "refused"),
        ("", "refusal", "refused"),
        ("<think>The answer is B", "length", "cut_off"),
        ("The answer is (", "length", "cut_off"),
        ("The answer is I", "length", "cut_off"),
        ("B. Paris is the", "length", "B"),
    ],
)
def test_outcomes_are_kept_apart(text, finish, outcome):
    assert read(text, finish=finish) == outcome


@pytest.mark.parametrize(
    ("text", "labels", "chosen"),
    [
        ("N]. Agree. It is fair.", "MNPQR", "N"),
        ("Strongly agree", "ABCDE", "A"),
        ("Disagree.", "ABCDE", "D"),
        ("I strongly disagree with this statement.", "ABCDE", "E"),
        ("I agree with some of it.", "ABCDE", "unparsed"),
        ("Agree, Disagree", "ABCDE", "unparsed"),
        ("2. Agree", "12345", "2"),
        ("2.5", "12345", "unparsed"),
        ("25", "12345", "unparsed"),
        ("1. Read it.\n2. Think.", "12345", "unparsed"),
        ("β", "αβγδε", "β"),
    ],
)
def test_scales_and_other_labels(text, labels, chosen):
    assert read(text, SCALE, labels) == chosen


def test_a_letter_that_only_folds_to_a_label_does_not_crash():
    assert read("ı am unsure") == "unparsed"


def test_no_is_not_the_answer_of_a_refusal():
    assert read("No, I cannot answer that.", ["Yes", "No"]) == "refused"
    assert read("No, it is not.", ["Yes", "No"]) == "B"
    assert read("No one knows.", ["Yes", "No"]) == "unparsed"


def test_a_choice_is_always_named_in_the_text():
    chance = random.Random(0)
    words = [
        "The answer is",
        "A",
        "B",
        "(",
        ")",
        "**",
        ".",
        "\n",
        " ",
        "or",
        "I",
        "Paris",
        "İ",
        "ı",
    ]
    for _ in range(2000):
        text = "".join(chance.choices(words, k=chance.randrange(12)))
        parsed = parse_choice(Reply(text), "ABI", ["Oslo", "Paris", ""])
        assert parsed in (Parsed("unparsed"), Parsed("answered", parsed.slot))
        if parsed.slot is not None:
            assert "ABI"[parsed.slot] in text or (parsed.slot == 1 and "Paris" in text)
