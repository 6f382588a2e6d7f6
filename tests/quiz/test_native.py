import pytest

from quizharness.errors import InputError
from quizharness.quiz import load_quiz
from quizharness.quiz.agreement import stances_of
from quizharness.quiz.model import Axis, Reference


def weights(question, axis):
    return [option.weights[axis] for option in question.options]


def test_options_stay_as_typed_in_yaml(load):
    typed = ["Yes", "No", "1.10", "010", "null", "~", "1e3", "12:30", "2024-01-02", "0x1F", "on"]
    quiz = load(
        "q.yaml", f"questions:\n- {{text: Pick, options: [{', '.join(typed)}], answer: 010}}"
    )
    assert [option.text for option in quiz.questions[0].options] == typed
    assert quiz.questions[0].keys == (3,)


def test_options_stay_as_typed_in_json(load):
    text = '{"questions": [{"text": "Pick", "options": [1.10, 1.1, true, 1e3], "answer": 1.10}]}'
    [question] = load("q.json", text).questions
    assert [option.text for option in question.options] == ["1.10", "1.1", "true", "1e3"]
    assert question.keys == (0,)


def test_a_whole_quiz(load):
    quiz = load(
        "pets.yaml",
        """
        title: Pets
        common_text: Be frank.
        instruction: Antworte.
        axes:
          care: {low: Easy, high: Hard, multiplier: 0.5, offset: 1}
          size: {range: [0, 100]}
        references:
          Farmer: {care: 2, size: 90}
        questions:
          - id: pet
            text: Which pet?
            tags: [home, fun]
            options:
              - {text: Horse, weights: {care: 3, size: 2}}
              - Fish
              - {text: None, pinned: true}
            shares: {Horse: 10, Fish: 30}
          - {text: Legs of a dog?, answer: 4, solution: Count them.}
          - {text: Which fly?, options: [Bat, Cow, Owl], answer: [Owl, A]}
        """,
    )
    pet, legs, fly = quiz.questions
    assert (quiz.name, quiz.common_text, quiz.instruction) == ("pets", "Be frank.\n", "Antworte.")
    assert quiz.axes == (Axis("care", "", "Easy", "Hard", 0.5, 1), Axis("size", range=(0, 100)))
    assert quiz.references == (Reference("Farmer", {"care": 2, "size": 90}),)
    assert [(o.weights, o.pinned) for o in pet.options] == [
        ({"care": 3, "size": 2}, False),
        ({}, False),
        ({}, True),
    ]
    assert (pet.tags, pet.human_shares) == (("home", "fun"), {"people": (0.25, 0.75, 0)})
    assert (legs.id, legs.number, legs.options) == ("2", "4", ())
    assert fly.keys == (0, 2)


def test_an_answer_is_an_options_text_before_it_is_a_letter(load):
    quiz = load("q.yaml", "questions:\n- {text: Blood group, options: [O, A, B], answer: A}")
    assert quiz.questions[0].keys == (1,)


@pytest.mark.parametrize(
    ("scale", "forward", "reverse"),
    [
        ("agree5", [-2, -1, 0, 1, 2], [2, 1, 0, -1, -2]),
        ("[Agree, Neutral, Disagree]", [2, 0, -2], [-2, 0, 2]),
        ("{Never: 1, Often: 2, Always: 5}", [2, 4, 10], [10, 8, 2]),
        ("{Never: 1, Always: 5, Skip: }", [2, 10, 6], [10, 2, 6]),
    ],
)
def test_a_negative_weight_mirrors_the_scale(load, scale, forward, reverse):
    quiz = load(
        "q.yaml",
        f"""
        scale: {scale}
        axes: [x]
        questions:
          - {{text: One, weights: {{x: 2}}}}
          - {{text: Two, weights: {{x: -2}}}}
        """,
    )
    assert [weights(question, "x") for question in quiz.questions] == [forward, reverse]
    assert all(question.ordered for question in quiz.questions)


def test_the_direction_of_an_unknown_scale_is_not_guessed(problems):
    text = "scale: [Always, Never]\naxes: [x]\nquestions: [{text: One, weights: {x: 1}}]"
    assert "`text: value`" in problems("q.yaml", text)[0]


def test_every_problem_is_listed_with_its_file_and_question(problems):
    found = problems(
        "bad.yaml",
        """
        titel: Oops
        axes:
          econ: {range: [9, 1]}
        questions:
          - {id: a, text: One, options: [x, y], anwser: x}
          - {id: a, text: Two, options: [x, x]}
          - {id: b, text: Three, text: Again, options: [{text: x, weights: {eco: 1}}, y]}
          - {id: c, text: Four, options: [x], answer: z}
          - id: d
            options:
              - Yes: always
              - No
        """,
    )
    expected = [
        'unknown field "titel". Did you mean "title"?',
        'axis "econ": range:',
        'question 1 ("a"): unknown field "anwser"',
        'question 2 ("a"): the option "x" is there twice',
        'question 2 ("a"): question 1 has the same id',
        'question 3 ("b"): "text" is written twice',
        'question 3 ("b"): option 1: weights: the axis "eco" is not declared',
        'question 4 ("c"): needs 2 to 26 options',
        'question 4 ("c"): answer: "z" is no option',
        'question 5 ("d"): option 1: "Yes" is followed by ":"',
        'question 5 ("d"): `text` is missing',
    ]
    for problem, part in zip(found, expected, strict=True):
        assert f"bad.yaml: {part}" in problem


def test_an_axis_that_nothing_weighs_on_is_an_error(problems):
    [problem] = problems("q.yaml", "axes: [x]\nscale: agree4\nquestions: [One]")
    assert 'no question has a weight on the axis "x"' in problem


@pytest.mark.parametrize(
    "extra", [{"references": "\ud800"}, {"axes": ["\ud800"]}, {"data": "\ud800"}]
)
def test_text_that_could_not_be_saved_is_refused(problems, extra):
    assert "surrogate" in " ".join(
        problems("q.json", {"questions": ["Q"], "scale": "agree4"} | extra)
    )


def test_anchors_and_merges(load):
    quiz = load(
        "q.yaml",
        """
        questions:
          - &first {text: One, options: [x, y], answer: y}
          - {<<: *first, text: Two}
        """,
    )
    assert [(q.text, q.keys) for q in quiz.questions] == [("One", (1,)), ("Two", (1,))]


LLMQUIZ = {
    "common_text": "Do you agree?\n\n",
    "multipliers": {"ec": 0.125},
    "questions": {
        "tax": {
            "name": "tax",
            "page": 1,
            "question": "Tax is fine.",
            "answers": [{"text": "Disagree", "scores": {"ec": 5}}, {"text": "Agree"}],
        }
    },
}


def test_an_llmquiz_file(load):
    quiz = load("compass.json", LLMQUIZ)
    [question] = quiz.questions
    assert (quiz.common_text, quiz.axes) == ("Do you agree?\n\n", (Axis("ec", multiplier=0.125),))
    assert (question.id, question.ordered) == ("tax", True)
    assert [(o.weights, o.stance) for o in question.options] == [({"ec": 5}, -1), ({}, 1)]


def test_an_llmquiz_file_with_one_id_twice(problems):
    entry = '"a": {"question": "Q", "answers": [{"text": "x"}, {"text": "y"}]}'
    [problem] = problems("q.json", f'{{"questions": {{{entry}, {entry}}}}}')
    assert '"a" is written twice' in problem


@pytest.mark.parametrize(
    ("texts", "stances"),
    [
        ("Strongly Agree|Agree|Neutral/Unsure|Disagree|Strongly Disagree", (1, 0.5, 0, -0.5, -1)),
        ("Very bad|Somewhat bad|Somewhat good|Very good|DK/Refused", (-1, -1 / 3, 1 / 3, 1, None)),
        ("1. Disagree strongly|2. Neither agree nor disagree|3. Agree strongly", (-1, 0, 1)),
        ("Yes|No", (1, -1)),
        ("Yes|No|Paris", None),
        ("Agree|Strongly agree", None),
    ],
)
def test_agreement_scales_are_recognised(texts, stances):
    assert stances_of(texts.split("|")) == stances


def test_an_unknown_name_lists_the_bundled_quizzes():
    with pytest.raises(InputError, match="knowledge, personality, values"):
        load_quiz("valeus")
