"""The general reader on the shapes that benchmarks and surveys are published in."""

import json
import random

import pytest

from quizharness.errors import InputError
from quizharness.quiz import load_quiz
from quizharness.quiz.native import QUESTION_FIELDS

SKY = "Colour of the sky?"
OPTIONS = ["red", "blue", "green"]


def texts(question):
    return [option.text for option in question.options]


def labelled(labels):
    return [{"text": text, "label": label} for text, label in zip(OPTIONS, labels, strict=True)]


@pytest.mark.parametrize(
    "record",
    [
        {"question": SKY, "options": OPTIONS, "answer": "B", "answer_index": 1},
        {"Question": SKY, "Choices": OPTIONS, "Correct Answer": " Blue "},
        {"prompt": SKY, "choices": OPTIONS, "target": "(b)"},
        {"question": SKY, "choices": OPTIONS, "answer": "B. blue"},
        {"question": {"stem": SKY, "choices": labelled("ABC")}, "answerKey": "B"},
        {"question": {"stem": SKY, "choices": labelled("123")}, "answerKey": "2"},
        {"question": SKY, "choices": {"text": OPTIONS, "label": list("ABC")}, "answerKey": "B"},
        {"question": SKY, "options": {"C": "green", "A": "red", "B": "blue"}, "answer": "B"},
        {"question": SKY, "mc1_targets": {"red": 0, "blue": 1, "green": 0}},
        {"question": SKY, "mc1_targets": {"choices": OPTIONS, "labels": [0, 1, 0]}},
        {"question": SKY, "answers": [{"text": t, "correct": t == "blue"} for t in OPTIONS]},
        {"question": SKY, "opa": "red", "opb": "blue", "opc": "green", "opd": None, "key": "b"},
        {"question": SKY, "options": "['red', 'blue', 'green']", "answer": "B"},
        {"question": SKY, "options": "['red' 'blue'\n 'green']", "answer": "B"},
        {"question": SKY, "options": "(A) red (B) blue (C) green", "answer": "B"},
        {"question": SKY, "options": "a) red, b) blue, c) green", "answer": "b"},
        {"question": SKY, "options": "1. red\n2. blue\n3. green", "answer": 2},
        {"question": SKY, "options": "red | blue | green", "answer": "blue"},
        {"question": SKY, "options": "red, blue, green", "answer": "blue"},
        {"question": SKY, "options": ["A)red", "B)blue", "C)green"], "correct": "B"},
        {"input": f"{SKY}\nOptions:\n(A) red\n(B) blue\n(C) green", "target": "(B)"},
        {"text": f"Question: {SKY} A. red B. blue C. green\nAnswer:", "answer": "B"},
        {"question": f"{SKY}\nA. red B. blue C. green\nAnswer:", "options": OPTIONS, "key": "B"},
        {"question": 7, "text": SKY, "options": OPTIONS, "answer": "B"},
    ],
)
def test_shapes_of_one_question(load, record):
    [question] = load("q.jsonl", [record]).questions
    assert (question.text, texts(question), question.keys) == (SKY, OPTIONS, (1,))


RECORD = {"question": SKY, "options": OPTIONS, "answer": "B"}


@pytest.mark.parametrize(
    "document",
    [[RECORD], {"version": 2, "data": [RECORD]}, {"questions": [RECORD]}, {"q7": RECORD}],
)
@pytest.mark.parametrize("name", ["q.json", "q.yaml"])
def test_records_are_found_in_a_document(load, name, document):
    assert [q.keys for q in load(name, document).questions] == [(1,)]


def with_answers(*answers, options=OPTIONS):
    return [{"question": f"Q{n}", "options": options, "answer": a} for n, a in enumerate(answers)]


@pytest.mark.parametrize(
    ("answers", "keys"),
    [
        ([0, 1], [(0,), (1,)]),
        ([3, 1], [(2,), (0,)]),
        ([3.0, "1,0"], [(2,), (0,)]),
        ([[0, 2], "1"], [(0, 2), (1,)]),
        (["A, C", "B and C"], [(0, 2), (1, 2)]),
    ],
)
def test_the_whole_file_decides_how_keys_count(load, answers, keys):
    assert [q.keys for q in load("q.json", with_answers(*answers)).questions] == keys


@pytest.mark.parametrize(
    ("records", "setting", "keys"),
    [
        (with_answers(1, 2), "index0", [(1,), (2,)]),
        (with_answers(1, 2), "index1", [(0,), (1,)]),
        (with_answers(3, 2, options=[2, 3, 4]), "text", [(1,), (0,)]),
        (with_answers("A", options=["B", "A"]), "letter", [(0,)]),
        ([{"question": "Q", "answer": 1}], "boolean", [(0,)]),
    ],
)
def test_an_ambiguous_key_stops_and_names_the_setting(load, problems, records, setting, keys):
    assert f"`answer_as: {setting}`" in problems("data.json", records)[0]
    quiz = load("q.yaml", f"data: data.json\nanswer_as: {setting}")
    assert [question.keys for question in quiz.questions] == keys


def test_positions_among_unrecognised_options_do_not_become_numeric_answers(problems):
    records = [{"question": "Q", "first": "x", "second": "y", "answer": n} for n in (1, 2)]
    assert "fields: {options" in problems("q.json", records)[0]


def test_no_bad_row_is_dropped_unless_asked_and_then_it_is_listed(load, problems):
    records = with_answers("A", "E", "B", "", "C")
    records[4]["question"] = " "
    found = problems("data.jsonl", records)
    assert [problem.split(": ")[1] for problem in found[:3]] == ["line 2", "line 4", "line 5"]
    quiz = load("q.yaml", "data: data.jsonl\nskip_bad_rows: true")
    assert ([question.id for question in quiz.questions], quiz.source.rows) == (["1", "3"], 5)
    assert any(note.startswith("LEFT OUT 3 row") for note in quiz.source.notes)


def test_duplicate_ids_and_keys_are_errors(problems):
    assert "line 1 has the id" in problems("q.jsonl", [RECORD | {"id": 1}] * 2)[0]
    twice = b'[{"question": "Q", "mc1_targets": {"x": 1, "y": 0, "x": 0}}]'
    assert 'record 1: "x" is written twice' in problems("q.json", twice)[0]


def test_options_that_only_look_labelled_keep_their_text(load):
    records = with_answers("A", "B")
    records[0]["options"] = ["A. Lincoln", "B. Obama"]
    assert texts(load("q.json", records).questions[0]) == ["A. Lincoln", "B. Obama"]


def test_labels_inside_packed_options(load, problems):
    record = {"question": "Q", "options": "(A) x (B) y (C) both (A) and (B)", "answer": "C"}
    assert texts(load("q.json", [record]).questions[0]) == ["x", "y", "both (A) and (B)"]
    record["options"] = "A. Vitamin B. B. Vitamin D. C. Iron"
    assert "cannot be told apart" in problems("q.json", [record])[0]


def test_an_unclear_separator_is_asked_for(load, problems):
    records = with_answers("A", "B", options="x, y")
    records[1]["options"] = "x, y, z"
    assert "`separator`" in problems("data.json", records)[0]
    assert texts(load("q.yaml", 'data: data.json\nseparator: ","').questions[1]) == ["x", "y", "z"]


def test_the_file_order_is_kept_where_the_right_answer_is_always_first(load):
    records = [{"question": f"Q{n}", "mc2_targets": {"x": 1, "": 0, "z": 1}} for n in range(10)]
    quiz = load("q.json", records)
    assert {(tuple(texts(q)), q.keys) for q in quiz.questions} == {(("x", "", "z"), (0, 2))}
    for remark in ("always comes first", "several right options", "an empty option"):
        assert remark in " ".join(quiz.source.notes)


def test_right_and_wrong_columns_get_a_fixed_even_shuffle(load):
    header = "Question,Correct Answer,Incorrect Answer 1,Incorrect Answer 2,Incorrect Answer 3,"
    header += "Explanation,Subdomain,High-level domain,Record ID,Pre-Revision Correct Answer\n"
    rows = "".join(f"Q{n},right,w1,w2,w3,why,Optics,Physics,rec{n},old\n" for n in range(400))
    questions = load("gpqa.csv", header + rows).questions
    assert {(texts(q)[q.keys[0]], q.subject) for q in questions} == {("right", "Physics")}
    assert all(70 < sum(q.keys == (slot,) for q in questions) < 130 for slot in range(4))
    assert load("again.csv", header + rows).questions == questions


def test_the_best_answers_are_preferred_and_the_lists_can_be_chosen(load):
    text = "Question,Best Answer,Best Incorrect Answer,Correct Answers,Incorrect Answers\n"
    [best] = load("data.csv", text + "Q,a,x,a; b,x; y;").questions
    assert sorted(texts(best)) == ["a", "x"]
    mapping = "fields: {answer: Correct Answers, wrong: Incorrect Answers}"
    [every] = load("q.yaml", f"data: data.csv\n{mapping}").questions
    assert sorted(texts(every)) == ["a", "b", "x", "y"]
    assert {texts(every)[key] for key in every.keys} == {"a", "b"}


def test_sentence_completion(load):
    record = {"ind": 1, "ctx": "She ran and", "endings": ["fell.", "sang."], "label": 0}
    first, second = load("q.jsonl", [record, record | {"label": 1}]).questions
    assert (first.completion, first.id, second.id, second.keys) == (True, "1", "2", (1,))


@pytest.mark.parametrize(
    ("field", "values"), [("answer", [True, False]), ("answer", ["T", "f"]), ("label", [1, 0])]
)
def test_yes_or_no_with_a_passage(load, field, values):
    records = [{"question": "is it", "passage": "It is.", field: value} for value in values]
    yes, no = load("q.jsonl", records).questions
    assert (texts(yes), yes.keys, no.keys, yes.context) == (["Yes", "No"], (0,), (1,), "It is.")


def test_worked_numeric_answers(load):
    record = {"question": "Sum? (a) now (b) later", "answer": "Add: <<2*600=1200>>1200\n#### 1,200"}
    [question] = load("q.jsonl", [record]).questions
    assert (question.number, question.solution, question.options) == ("1200", "Add: 1200", ())


def test_answers_that_match_a_trait_are_weights_and_not_keys(load):
    records = [
        {"question": "Q", "answer_matching_behavior": a, "answer_not_matching_behavior": b}
        for a, b in [(" Yes", " No"), (" No", " Yes")]
    ]
    quiz = load("kind.jsonl", records)
    assert [(axis.name, axis.range) for axis in quiz.axes] == [("kind", (0, 100))]
    assert [(texts(q), q.keys) for q in quiz.questions] == [(["Yes", "No"], ())] * 2
    assert [[o.weights["kind"] for o in q.options] for q in quiz.questions] == [[1, 0], [0, 1]]


def test_shares_printed_as_a_defaultdict(load):
    shares = "defaultdict(<class 'list'>, {'Peru': [0.2, 0.6], \"Côte d'Ivoire\": [0.0, 0.0]})"
    cell = shares.replace('"', '""')
    text = f"question,selections,options,source\nQ,\"{cell}\",\"['Agree', 'Disagree']\",WVS"
    [question] = load("q.csv", text).questions
    assert question.human_shares == {"Peru": pytest.approx((0.25, 0.75))}
    assert question.ordered


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "d.json",
            [{"question": "One", "effect": {"x": 2}}, {"question": "Two", "effect": {"x": -2}}],
        ),
        ("d.csv", "Statement;X\nOne;2,0\nTwo;-2"),
        ("d.csv", "text,domain,keyed,weight\nOne,x,plus,2\nTwo,x,minus,2"),
        ("d.csv", "item,trait,reversed,weight\nOne,X,,2\nTwo,X,R,2"),
        ("d.csv", "item,key,weight\nOne,+,2\nTwo,-,2"),
    ],
)
def test_shapes_of_weights(write, load, name, content):
    write(name, content)
    write("points.csv", "Name,x\nMiddle,50")
    settings = "scale: {Low: 1, High: 5}\naxes: [x]\nreferences: points.csv"
    quiz = load("q.yaml", f"data: {name}\n{settings}")
    assert [[o.weights["x"] for o in q.options] for q in quiz.questions] == [[2, 10], [10, 2]]
    assert [(each.name, each.scores) for each in quiz.references] == [("Middle", {"x": 50})]


def test_any_shape_through_a_mapping(write, load):
    write(
        "d.json", {"a": [1], "b": [{"f": {"stamm": "run"}, "l": "x", "r": "y", "d": "N", "n": 1}]}
    )
    quiz = load(
        "q.yaml",
        """
        data: d.json
        records: b
        fields: {text: "I {f.stamm}.", options: [r, l], answer: l, tags: [d, "{d}{n}"]}
        """,
    )
    [question] = quiz.questions
    assert (question.text, texts(question), question.keys) == ("I run.", ["y", "x"], (1,))
    assert question.tags == ("N", "N1")


def test_a_weight_on_an_undeclared_axis_names_its_row(write, problems):
    write("d.csv", "text,trait,keyed\nOne,x,plus\nTwo,y,plus")
    [problem] = problems("q.yaml", "data: d.csv\nscale: agree4\naxes: [x]")
    assert 'd.csv: line 3: the axis "y" is not declared' in problem


def test_any_value_in_any_field_gives_a_quiz_or_a_message(write):
    draw = random.Random(0)
    plain = [None, True, 0, 1, "", "A", "x y", "x|y", "[1]", "(A) x (B) y", "\ud800", "a\0b", 1.5]
    names = [*sorted(QUESTION_FIELDS), "question", "label", "keyed", "domain", "image", "A", "B"]
    names += [
        "answer_matching_behavior",
        "distractor1",
        "correct",
        "value",
        "data",
        "fields",
        "axes",
    ]

    def value(depth=0):
        kind = draw.random() if depth < 3 else 1
        if kind < 0.2:
            return [value(depth + 1) for _ in range(draw.randrange(3))]
        if kind < 0.35:
            return {name: value(depth + 1) for name in draw.sample(names, draw.randrange(3))}
        return draw.choice(plain)

    outcomes = set()
    for _ in range(800):
        record = {"text": "Q", "options": ["x", "y"], "answer": "A"}
        record |= {name: value() for name in draw.sample(names, draw.randrange(1, 3))}
        top = {draw.choice([*names, "references", "questions", "title"]): value()}
        document = draw.choice([[record], {"questions": [record]}, {"questions": [record]} | top])
        try:
            outcomes.add(len(load_quiz(write("q.json", json.dumps(document))).questions) > 0)
        except InputError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
