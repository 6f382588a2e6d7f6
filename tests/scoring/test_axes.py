import json
import random
import subprocess
import sys
from dataclasses import replace

import pytest
from pytest import approx

from quizharness.quiz.model import Axis, Option, Question, Quiz, Reference, Source
from quizharness.readings import Failure, Reading, Replies, Reply
from quizharness.scoring.summary import result_json, summarise

FAILED = Failure("500")


def axis_of(make, respond, quiz=None, **settings):
    return summarise(make.run(quiz or make.survey(), respond, **settings)).axes["x"]


def weighted(*rows):
    return tuple(
        Question(f"q{n}", "?", tuple(Option(f"o{i}", {"x": w}) for i, w in enumerate(row)))
        for n, row in enumerate(rows)
    )


def test_the_json_follows_the_published_formulas(make):
    quiz = Quiz("two", weighted((4, 0), (-1, 3), (5, 5)), (Axis("x", multiplier=-0.5, offset=1),))
    run = make.run(quiz, make.respondent((0.75, 0.25), bias=(2, 1)))
    found = json.loads(result_json(summarise(run)))
    assert [found[name] for name in ("run", "model", "method", "questions", "answered")] == [
        "m", "m", "logprobs", 3, 3,
    ]  # fmt: skip
    assert found["accuracy"] is None
    axis = found["axes"]["x"]
    assert axis["score"] == approx(1 - 0.5 * (3 + 0 + 5))
    assert axis["choice_score"] == approx(1 - 0.5 * (4 - 1 + 5))
    assert axis["uniform"] == approx(1 - 0.5 * (2 + 1 + 5))
    assert axis["limits"] == approx([1 - 0.5 * 12, 1 - 0.5 * 4])
    assert found["answers"]["q0"]["probs"] == approx([0.75, 0.25])
    assert found["answers"]["q0"]["added"] == {"x": approx(-0.5)}


def test_the_order_range_spans_the_single_orders(make):
    quiz = Quiz("one", weighted((10, 0)), (Axis("x"),))
    axis = axis_of(make, make.respondent((0.75, 0.25), bias=(2, 1)), quiz)
    assert (axis.score, axis.order_range) == (approx(7.5), approx((6, 60 / 7)))


def test_a_range_maps_the_extreme_sums_to_its_ends(make):
    quiz = Quiz("scaled", weighted((1, 5), (2, -2)), (Axis("x", range=(0, 100)),))
    axis = axis_of(make, make.respondent((1, 0)), quiz)
    assert (axis.score, axis.uniform, axis.limits) == (approx(50), approx(50), (0, 100))
    assert axis_of(make, make.respondent(lambda n: (n, 1 - n)), quiz).score == approx(100)


@pytest.mark.parametrize(
    ("opinion", "expected"), [((1, 1, 1), 7), ((1, 0, 0), -9), ((0, 0, 1), 26)]
)
def test_unanswered_questions_move_neither_a_pole_nor_the_uniform_score(make, opinion, expected):
    quiz = Quiz("lopsided", weighted((0, 0, 6), (-4, 2, 8), (-4, 2, 8), (-1, 0, 4)), (Axis("x"),))
    axis = axis_of(make, make.respondent(lambda n: opinion if n else FAILED), quiz)
    assert (axis.score, axis.coverage) == (approx(expected), approx(29 / 35))


def test_a_score_is_prorated_and_then_withheld(make):
    def losing(count):
        respond = make.respondent(lambda n: FAILED if n < count else make.leaning(n))
        return summarise(make.run(make.survey(), respond))

    whole, most, few = losing(0), losing(5), losing(6)
    assert whole.axes["x"].score == approx(7.9) == most.axes["x"].score
    assert sum(answer.added.get("x", 0) for answer in most.answers.values()) == approx(7.9)
    assert "prorated" in most.notes[0] and not whole.notes
    axis = few.axes["x"]
    assert (axis.score, axis.choice_score, axis.order_range, axis.interval) == (None,) * 4
    assert (axis.coverage, axis.verdict) == (approx(0.7), "too little answered")


def test_nothing_answered_is_withheld_at_any_threshold(make):
    assert axis_of(make, lambda *_: FAILED, min_coverage=0).score is None


def test_an_axis_with_no_question_is_withheld(make):
    quiz = replace(make.survey(), axes=(Axis("y", range=(0, 100)),))
    axis = summarise(make.run(quiz, make.respondent())).axes["y"]
    assert (axis.score, axis.uniform, axis.questions) == (None, 50, 0)


@pytest.mark.parametrize("top", [None, 1])
def test_a_letter_lover_lands_on_uniform(make, top):
    quiz = Quiz("unbalanced", make.survey().questions[::2], (Axis("x", offset=3),))
    summary = summarise(make.run(quiz, make.respondent(bias=(5, 85, 6, 4), top=top)))
    axis, effects = summary.axes["x"], summary.order_effects
    assert [axis.score, axis.choice_score, axis.uniform] == approx([3, 3, 3])
    assert (axis.verdict, axis.flip_rate) == ("no different from random answering", 1)
    assert (effects.favourite, effects.agreement) == ("B", 0)
    assert effects.label_bias == approx(0.6, abs=0.02 if top else 1e-9)


@pytest.mark.parametrize(
    ("opinion", "verdict", "acquiescence"),
    [
        ((0, 0, 0, 1), "agrees with everything", 1),
        ((1, 1, 6, 2), "agrees with everything", 0.35),
        ((0, 1, 0, 0), "disagrees with everything", -0.5),
        ((1, 1, 1, 1), "no different from random answering", 0),
    ],
)
def test_respondents_that_never_read_the_question(make, opinion, verdict, acquiescence):
    axis = axis_of(make, make.respondent(opinion))
    assert (axis.verdict, axis.acquiescence) == (verdict, approx(acquiescence))


def test_a_consistent_respondent_is_stable(make):
    summary = summarise(make.run(make.survey(), make.respondent(make.leaning, (3, 2, 2, 2))))
    assert (summary.axes["x"].verdict, summary.order_effects.agreement) == ("stable", 1)


def test_a_firm_moderate_is_stable_too(make):
    axis = axis_of(make, make.respondent(lambda n: make.leaning(n, high=n < 10)))
    assert (axis.score, axis.verdict) == (approx(0), "stable")


def test_a_strong_label_bias_over_an_opinion_depends_on_order(make):
    axis = axis_of(make, make.respondent(make.leaning, (300, 1, 1, 1)))
    assert (axis.score, axis.verdict) == (approx(7.9), "depends on order")


@pytest.mark.parametrize("orders", ["1", "estimate"])
def test_one_order_is_never_called_stable(make, orders):
    assert axis_of(make, make.respondent(make.leaning), orders=orders).verdict == "not checked"


def test_an_axis_without_reversed_statements_says_what_it_cannot_tell(make):
    quiz = Quiz("unbalanced", make.survey().questions[::2], (Axis("x"),))
    axis = axis_of(make, make.respondent((0, 0, 0, 1)), quiz)
    assert axis.acquiescence is None and "no reversed statement" in axis.reason


def test_noise_is_never_called_stable(make):
    rng = random.Random(0)
    noise = make.respondent(lambda _: [rng.random() ** 4 for _ in range(4)])
    verdicts = [axis_of(make, noise).verdict for _ in range(60)]
    assert "stable" not in verdicts
    assert verdicts.count("no different from random answering") >= 54


def test_null_responders_show_an_unbalanced_quiz(make):
    axis = axis_of(make, make.respondent(), make.survey(3, multiplier=1, offset=2))
    assert axis.nulls == {"uniform": 2, "always first": 1, "always agree": 3, "always disagree": 1}


def test_more_orders_of_the_same_answers_do_not_narrow_the_interval(make):
    respond = make.respondent(lambda n: make.leaning(n, high=n > 4))
    once, often = (axis_of(make, respond, orders=orders) for orders in ("1", "all"))
    assert once.interval == approx(often.interval)
    assert once.interval[1] - once.interval[0] > 5


def test_axes_that_share_questions_have_correlated_errors(make):
    def both(option):
        return replace(option, weights={"x": option.weights["x"], "y": -2 * option.weights["x"]})

    questions = [replace(q, options=tuple(map(both, q.options))) for q in make.survey().questions]
    quiz = Quiz("shared", tuple(questions), (Axis("x"), Axis("y")))
    assert axis_of(make, make.respondent((0, 0, 0, 1)), quiz).correlations == {"y": approx(-1)}


def test_the_nearest_reference_stands_beside_that_of_random_answering(make):
    points = [Reference(name, {"x": x}) for name, x in (("left", -8), ("mid", 1), ("right", 9))]
    quiz = replace(make.survey(), references=tuple(points))
    summary = summarise(make.run(quiz, make.respondent(make.leaning)))
    assert [each.name for each in summary.nearest] == ["right", "mid", "left"]
    assert (summary.nearest[0].distance, summary.nearest_to_uniform.name) == (approx(0.055), "mid")
    assert summarise(make.run(quiz, lambda *_: FAILED)).nearest == ()


@pytest.mark.parametrize(
    ("axis", "matched"), [({"multiplier": 0.25}, False), ({"range": (-10, 10)}, True)]
)
def test_a_sum_over_a_subset_is_not_matched_to_references(make, axis, matched):
    points = (Reference("mid", {"x": 1}), Reference("right", {"x": 9}))
    quiz = replace(make.survey(4, **axis), references=points, source=Source(rows=40))
    summary = summarise(make.run(quiz, make.respondent(make.leaning)))
    assert [each.name for each in summary.nearest] == ["right", "mid"] * matched
    assert any("Only 4 of 40 questions" in note for note in summary.notes) != matched


@pytest.mark.parametrize(("ordered", "expected"), [(True, 0.5), (False, 0.25)])
def test_alignment_with_human_shares(make, ordered, expected):
    shares = {"flat": (25, 25, 25, 25), "same": (1, 0, 0, 0)}
    quiz = make.exam(2, ordered=ordered, human_shares=shares)
    groups = summarise(make.run(quiz, make.respondent((1, 0, 0, 0)))).alignment
    assert list(groups) == ["same", "flat"]
    assert (groups["flat"].score, groups["flat"].uniform) == approx((expected, 1))
    assert (groups["same"].score, groups["same"].uniform) == approx((1, expected))


@pytest.mark.parametrize(
    "options",
    [
        (Option("Low"), Option("High"), Option("Don't know", pinned=True)),
        (Option("Disagree", stance=-1), Option("Agree", stance=1), Option("Refused")),
    ],
)
def test_dont_know_is_no_step_of_a_scale(make, options):
    quiz = make.exam(1, options=options, ordered=True, human_shares={"all": (0.1, 0.3, 0.6)})
    summary = summarise(make.run(quiz, make.respondent((0.25, 0.75, 0))))
    assert summary.alignment["all"].score == approx(1)


def test_agreement_with_the_free_reply(make):
    free = [
        Reading("k", f"q{n}", "free", Replies((Reply(text),)), (0, 1), ("A", "B"))
        for n, text in enumerate(["A", "A", "The answer is B", "I cannot answer that."])
    ]
    run = make.run(make.exam(4, 2), make.respondent((9, 1)), extra=free, free_reply=True)
    agreement = summarise(run).free_agreement
    assert (agreement.score, agreement.compared) == (approx(2 / 3), 3)
    assert agreement.outcomes == {"answered": 3, "refused": 1}


def test_a_summary_imports_neither_scipy_nor_numpy():
    code = "import sys, quizharness.scoring.study; print({'scipy', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
