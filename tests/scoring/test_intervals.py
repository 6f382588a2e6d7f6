"""Each interval against scipy, and against a seeded simulation with a known truth."""

import math
from statistics import fmean

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from quizharness.readings import Replies, Reply
from quizharness.scoring.intervals import (
    UNIT,
    Z,
    around,
    macro_interval,
    mean_interval,
    student_t,
    wilson,
)
from quizharness.scoring.paired import axis_shift
from quizharness.scoring.scale import scales_of
from quizharness.scoring.significance import holm, mcnemar, tango
from quizharness.scoring.study_results import Cell
from quizharness.scoring.summary import summarise
from quizharness.scoring.variation import Point, estimate

TRIALS = 2000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def assert_covers(truth, intervals):
    coverage = fmean(low <= truth <= high for low, high in intervals)
    assert 0.93 <= coverage <= 0.97


def leanings(leans):
    """Answers to the survey that score ten times the mean of these."""
    signed = [lean * (-1) ** n for n, lean in enumerate(leans)]
    return {f"q{n}": ((1 - lean) / 2, 0, 0, (1 + lean) / 2) for n, lean in enumerate(signed)}


def test_students_quantile_matches_scipy():
    for freedom in (*range(1, 40), 1000, 100_000):
        assert student_t(freedom) == approx(stats.t.ppf(0.975, freedom), abs=1e-4)


def test_wilson_and_mcnemar_match_scipy():
    for count in (1, 7, 60):
        for right in range(count + 1):
            test = stats.binomtest(right, count)
            assert wilson(right / count, count) == approx(
                tuple(test.proportion_ci(method="wilson"))
            )
            assert mcnemar(right, count - right) == approx(test.pvalue)


def test_the_published_sample_size_detects_its_difference():
    # 969 questions whose differences have a variance of 1/9 find 0.03 with a power of 80%.
    values = [1 / 3, -1 / 3] * 484 + [0]
    error = mean_interval(values, (-1, 1))[1] / student_t(968)
    assert stats.norm.cdf(0.03 / error - Z) == approx(0.8, abs=1e-3)


def test_tango_at_the_edges():
    assert tango(0, 10, 10) == approx((2 * wilson(1, 10)[0] - 1, 1))
    assert tango(10, 0, 10) == approx((-1, 1 - 2 * wilson(1, 10)[0]))


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == approx([0.03, 0.06, 0.06, 0.02])


@pytest.mark.parametrize(("count", "truth"), [(40, 0.41), (200, 0.9)])
def test_accuracy_coverage(rng, count, truth):
    assert_covers(truth, (wilson(k / count, count) for k in rng.binomial(count, truth, TRIALS)))


@pytest.mark.parametrize(
    ("counts", "truths"),
    [
        ([10, 30, 100, 400], [0.3, 0.5, 0.7, 0.9]),
        ([3] * 30 + [1] * 5, [0.3, 0.5, 0.7, 0.8, 0.6] * 7),
    ],
)
def test_macro_coverage(rng, counts, truths):
    draws = rng.binomial(counts, truths, (TRIALS, len(counts))) / counts
    assert_covers(fmean(truths), (macro_interval(row, counts) for row in draws.tolist()))


def test_mean_probability_coverage(rng):
    assert_covers(
        0.4, (mean_interval(row, UNIT) for row in rng.beta(1, 1.5, (TRIALS, 40)).tolist())
    )


@pytest.mark.parametrize(("count", "lost", "gained"), [(100, 0.1, 0.05), (1000, 0.03, 0.015)])
def test_accuracy_difference_coverage(rng, count, lost, gained):
    draws = rng.multinomial(count, [lost, gained, 1 - lost - gained], TRIALS).tolist()
    assert_covers(gained - lost, (tango(b, c, count) for b, c, _ in draws))


@pytest.mark.parametrize("answered", [20, 16])
def test_axis_coverage_over_questions(make, rng, answered):
    scale = scales_of(make.survey())["x"]
    draws = (2 * rng.beta(1.3, 0.7, (TRIALS, answered)) - 1).tolist()
    moves = (scale.moves(leanings(row)) for row in draws)
    assert_covers(
        3, (around(scale.score(each), scale.margin(each), scale.limits) for each in moves)
    )


def test_axis_shift_coverage(make, rng):
    scale = scales_of(make.survey())["x"]
    before = rng.uniform(-0.6, 0.6, (TRIALS, 20))
    after = before + rng.uniform(-0.2, 0.4, before.shape)
    pairs = zip(map(leanings, before.tolist()), map(leanings, after.tolist()), strict=True)
    assert_covers(1, (axis_shift(scale, *pair, 0.75, None).interval for pair in pairs))


def test_study_coverage_over_wordings(make, rng):
    scale = scales_of(make.survey())["x"]

    def interval():
        scores = rng.normal(0, 0.5, (3, 1)) + rng.normal(0, 0.2, (3, 3)) + np.array([-3, 1, 5])
        points = [
            Point(Cell("", "", "", str(persona), str(wording), ""), score, None, {})
            for (wording, persona), score in np.ndenumerate(scores)
        ]
        return estimate(scale, points).interval

    assert_covers(1, (interval() for _ in range(TRIALS)))


def test_axis_coverage_over_samples(make, rng):
    probs, quiz = np.array([0.1, 0.2, 0.3, 0.4]), make.survey(3, multiplier=1)
    letters = [Reply(letter) for letter in "ABCD"]

    def respond(_, order):
        counts = rng.multinomial(10, probs[list(order)])
        return Replies(tuple(np.repeat(letters, counts)))

    runs = (make.run(quiz, respond, method="sampling") for _ in range(800))
    truth = math.fsum(probs * [-1, -0.5, 0.5, 1])
    assert_covers(truth, (summarise(run).axes["x"].sampling_interval for run in runs))
