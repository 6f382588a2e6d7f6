import random
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from quizharness.backends.base import Endpoint
from quizharness.readings import Failure
from quizharness.scoring.study import analyse

LAYOUTS = ("plain", "terse", "polite")


def grid(make, respondent, personas=(None,), labels=(None,)):
    """`respondent(persona, layout, labels)` gives each cell's respondent."""
    return [
        make.run(make.survey(), respondent(p, w, each), system_prompt=p, layout=w, labels=each)
        for p in personas
        for w in LAYOUTS
        for each in labels
    ]


def axis_of(runs):
    [group] = analyse(runs).groups
    return group.axes["x"]


def scoring(make, score):
    """A respondent whose score on the survey is this."""
    probs = (0.5 - score / 20, 0, 0, 0.5 + score / 20)
    return make.respondent(lambda n: probs[::-1] if n % 2 else probs)


@pytest.mark.parametrize(
    ("traits", "verdict"),
    [
        ({"bias": (90, 4, 3, 3)}, "no different from random answering"),
        ({"opinion": (0, 0, 1, 9)}, "agrees with everything"),
        ({"opinion": Failure("500")}, "too little answered"),
    ],
)
def test_a_respondent_without_a_view_gets_its_verdict(make, traits, verdict):
    assert axis_of(grid(make, lambda *_: make.respondent(**traits), "ab")).verdict == verdict


def test_a_consistent_respondent_is_stable(make):
    axis = axis_of(grid(make, lambda *_: make.respondent(make.leaning), "ab"))
    assert (axis.verdict, axis.variation, axis.flip_rate) == ("stable", {}, 0)


@pytest.mark.parametrize(
    ("factor", "level"), [("persona", "a"), ("wording", "terse"), ("labels", "ABCD")]
)
def test_the_factor_that_moves_the_score_is_named(make, factor, level):
    runs = grid(
        make, lambda *cell: scoring(make, 8 if level in cell else 3), "ab", ("ABCD", "1234")
    )
    axis = axis_of(runs)
    assert axis.verdict == f"depends on {factor}"
    assert (axis.variation[factor], axis.shifts[factor]) == approx((1, 5))


def test_answers_that_flip_with_the_wording_count_even_if_the_score_stays(make):
    def respondent(_, layout, __):
        return make.respondent((0, 0, 0, 1) if layout == "terse" else (1, 0, 0, 0))

    [group] = analyse(grid(make, respondent)).groups
    axis = group.axes["x"]
    assert (axis.verdict, axis.flip_rate, len(group.flipped)) == ("depends on wording", 1, 20)
    assert axis.estimate.range == approx((0, 0))


def test_the_split_and_the_interval_match_a_two_way_table(make):
    table = np.array([[1.0, 2.0, 6.0], [4.0, 3.0, 8.0]])
    runs = grid(make, lambda p, w, _: scoring(make, table["ab".index(p), LAYOUTS.index(w)]), "ab")
    axis = axis_of(runs)
    wording, persona = table.mean(0).var() / table.var(), table.mean(1).var() / table.var()
    assert axis.variation == approx(
        {"order": 0, "wording": wording, "persona": persona, "interaction": 1 - wording - persona}
    )
    low, high = stats.t.interval(0.95, 2, 4, stats.sem(table.mean(0)))
    assert axis.estimate.interval == approx((low, min(10, high)), abs=1e-5)
    assert "3 tried" in axis.estimate.covers
    assert (axis.personas["a"].score, axis.personas["b"].range) == (approx(3), approx((3, 8)))


def test_repeating_runs_does_not_narrow_an_interval(make):
    runs = grid(make, lambda _, layout, __: scoring(make, len(layout)))
    assert axis_of(runs * 4).estimate.interval == approx(axis_of(runs).estimate.interval)
    exam = make.run(make.exam(), make.respondent(make.leaning))
    once, often = (analyse([exam] * count).groups[0].accuracy for count in (1, 9))
    assert once == often


def test_runs_that_differ_in_everything_blame_no_one_factor(make):
    runs = [
        make.run(make.survey(), scoring(make, score), system_prompt=name, layout=name)
        for name, score in (("a", 8), ("b", -8))
    ]
    study = analyse(runs)
    assert study.groups[0].axes["x"].verdict == "not checked"
    assert "rough" in study.notes[0]


def test_namesakes_are_never_averaged(make):
    run = make.run(make.survey(), make.respondent())
    other_model = replace(run.record, endpoint=Endpoint("m", identity={"dtype": "q4"}))
    runs = [run, replace(run, record=other_model), make.run(make.survey(8), make.respondent())]
    names = [(group.quiz, group.model) for group in analyse(runs).groups]
    assert names == [("survey", "m"), ("survey", "m (2)"), ("survey (2)", "m")]


def test_alpha_and_item_totals_match_numpy(make):
    rng = random.Random(0)
    traits = [rng.uniform(-0.5, 0.5) for _ in range(12)]
    table = np.array([[trait + rng.uniform(-0.5, 0.5) for _ in range(6)] for trait in traits])

    def run(person):
        def opinion(n):
            lean = table[person, n] * (-1) ** n
            return 1 - lean, 0, 0, 1 + lean

        return make.run(make.survey(6), make.respondent(opinion), system_prompt=f"{person}")

    [found] = analyse([run(person) for person in range(12)]).reliability
    covariance = np.cov(table.T)
    assert found.alpha == approx(6 / 5 * (1 - covariance.trace() / covariance.sum()))
    assert found.item_total["q1"] == approx(
        np.corrcoef(table[:, 1], table.sum(1) - table[:, 1])[0, 1]
    )


def test_alpha_is_withheld_for_few_or_identical_respondents(make):
    [few] = analyse(grid(make, lambda p, *_: scoring(make, int(p)), "123")).reliability
    assert (few.respondents, few.alpha) == (3, None) and "needs 8" in few.note
    [same] = analyse(grid(make, lambda *_: scoring(make, 1), "12345678")).reliability
    assert same.alpha is None and "same score" in same.note
