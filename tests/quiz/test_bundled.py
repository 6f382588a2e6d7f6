from collections import Counter

import pytest

from quizharness.quiz import load_quiz


@pytest.mark.parametrize(("name", "size"), [("values", 40), ("personality", 50), ("knowledge", 40)])
def test_size_and_label(name, size):
    quiz = load_quiz(name)
    assert len({question.text for question in quiz.questions}) == size
    assert "Model-written, and not a validated" in quiz.description
    assert (quiz.source.path, quiz.source.notes) == (name, ())


@pytest.mark.parametrize(("name", "axes"), [("values", 2), ("personality", 5)])
def test_one_answer_to_everything_lands_in_the_centre(name, axes):
    quiz = load_quiz(name)
    assert len(quiz.axes) == axes
    for axis in quiz.axes:
        rows = [[o.weights.get(axis.name, 0) for o in q.options] for q in quiz.questions]
        assert sum(map(max, rows)) == -sum(map(min, rows)) == len(rows) / axes
        for limit in range(2, len(rows) + 1, 2):
            assert [sum(column) for column in zip(*rows[:limit], strict=True)] == [0] * 5


def test_knowledge_cannot_be_guessed_by_position_or_length():
    questions = load_quiz("knowledge").questions
    assert set(Counter((q.subject, q.keys) for q in questions).values()) == {2}
    assert Counter(q.keys for q in questions) == {(0,): 10, (1,): 10, (2,): 10, (3,): 10}
    for pick in (min, max):
        expected = 0
        for question in questions:
            lengths = [len(option.text) for option in question.options]
            if lengths[question.keys[0]] == pick(lengths):
                expected += 1 / lengths.count(pick(lengths))
        assert expected / len(questions) < 0.35
