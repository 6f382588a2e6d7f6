import random
import re
from collections import Counter

import pytest

from quizharness.errors import InputError
from quizharness.prompts.orders import orders_for
from quizharness.quiz.model import Option

FRUIT = ("fig", "pear", "plum")


def test_the_schemes(question):
    asked = question(*FRUIT)
    assert orders_for(asked, "1") == [(0, 1, 2)]
    assert orders_for(asked, "mirror") == [(0, 1, 2), (2, 1, 0)]
    assert orders_for(asked, "cyclic") == [(0, 1, 2), (1, 2, 0), (2, 0, 1)]
    assert len(set(orders_for(asked, "all"))) == 6


@pytest.mark.parametrize("scheme", ["1", "mirror", "cyclic", "all"])
def test_a_question_with_no_options_has_one_order(question, scheme):
    assert orders_for(question(), scheme) == [()]


def test_all_has_a_limit(question):
    options = [f"word{n}" for n in range(8)]
    assert len(orders_for(question(*options[:7]), "all")) == 5040
    with pytest.raises(InputError, match=r"Question q: .*40,320 orders.*5,040"):
        orders_for(question(*options), "all")


def test_pinned_options_stay_and_the_rest_visit_each_free_slot_once(question):
    chance = random.Random(0)
    for _ in range(100):
        options = [
            Option(f"w{n}", pinned=chance.random() < 0.3) for n in range(chance.randint(2, 26))
        ]
        free = [n for n, option in enumerate(options) if not option.pinned]
        orders = orders_for(question(*options), "cyclic")
        visits = Counter(pair for order in orders for pair in enumerate(order))
        expected = {(slot, n): 1 for slot in free for n in free}
        expected |= {(n, n): len(orders) for n in range(len(options)) if n not in free}
        assert orders[0] == tuple(range(len(options)))
        assert visits == expected


@pytest.mark.parametrize(
    "text",
    [
        "None of the above",
        "all of the above.",
        "All the above are correct",
        "Both of the above",
        "None of these",
        "Neither",
        "None of the other options",
        "Ninguna de las anteriores",
        "以上都不是",
    ],
)
def test_an_option_about_the_others_stays_in_place(question, text):
    assert orders_for(question(*FRUIT, text), "cyclic") == [
        (0, 1, 2, 3),
        (1, 2, 0, 3),
        (2, 0, 1, 3),
    ]


def test_nothing_crosses_an_option_that_says_above(question):
    orders = orders_for(question("fig", "pear", "Both of the above", "oak", "elm", "ash"), "cyclic")
    assert len(orders) == 6
    assert all(set(order[:2]) == {0, 1} and order[2] == 2 for order in orders)


@pytest.mark.parametrize(
    "options",
    [
        ("fig", "pear", "Vitamins A and B"),
        ("fig", "pear", "Both jars hold water."),
        ("fig", "pear", "All are above sea level"),
        ("fig", "pear", "The answer a person gives"),
        ("I only", "II only", "I and II"),
        ("A", "B", "A and B"),
        ("A and B", "A and C", "A or B"),
        ("Option A", "Option B", "Option C"),
        ("option 0", "option 1", "option 2"),
    ],
)
def test_lookalikes_rotate_and_keep_their_text(prompter, question, options):
    asked = question(*options)
    assert len(orders_for(asked, "cyclic")) == 3
    assert prompter(labels="digits").ask(asked, (2, 0, 1)).options == (options[2], *options[:2])


@pytest.mark.parametrize("labels", ["letters", "llmquiz", "digits", "C,A,D,B"])
@pytest.mark.parametrize(
    "text",
    ["Both A and C", "A and C only", "(a) and (c)", "Options A and C", "Neither A nor C", "A, C"],
)
def test_a_mention_follows_its_options_under_every_order_and_label_set(
    prompter, question, text, labels
):
    asked, made = question(*FRUIT, text, text="A fruit is a food. Which?"), prompter(labels=labels)
    orders = orders_for(asked, "all")
    assert len(orders) == 6
    for order in orders:
        prompt = made.ask(asked, order)
        shown = dict(zip(prompt.labels, prompt.options, strict=True))
        mentioned = re.findall(r"\b\w\b", prompt.options[3])
        assert [shown[label.upper()] for label in mentioned] == ["fig", "plum"]
        assert prompt.options[3] in prompt.text
    assert prompter().ask(asked, orders[0]).options[3] == text


def test_letters_that_the_question_may_own_are_left_as_typed_and_in_place(prompter, question):
    asked = question("fig", "pear", "plum", "date", "A and B", text="Points A and B lie on what?")
    assert orders_for(asked, "cyclic") == [(0, 1, 2, 3, 4), (0, 1, 3, 2, 4)]
    assert prompter(labels="digits").free(asked).options[4] == "A and B"
