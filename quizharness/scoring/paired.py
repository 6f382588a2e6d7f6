"""The difference between two runs' scores, question by question, and the gate on it."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from quizharness.scoring.accuracy import was_heard
from quizharness.scoring.comparison_results import AccuracyDifference, AxisShift, Gate
from quizharness.scoring.distributions import Probs
from quizharness.scoring.intervals import around, enough, student_t
from quizharness.scoring.results import Answer
from quizharness.scoring.scale import Scale
from quizharness.scoring.significance import mcnemar, t_test, tango

Answers = Mapping[str, Answer]

COVERS = "the choice of questions, paired between the runs; not the wording"


def accuracy_difference(
    keyed: Sequence[str], first: Answers, second: Answers, least: float, margin: float | None
) -> AccuracyDifference:
    """Giving no answer is wrong here, or a model that broke on the hard questions would pass."""
    # What neither run answered shows nothing, and must not narrow the interval.
    told = [
        (first[id_], second[id_])
        for id_ in keyed
        if "answered" in (first[id_].outcome, second[id_].outcome)
    ]
    pairs = [(a.credit or 0.0, b.credit or 0.0) for a, b in told if was_heard(a) and was_heard(b)]
    lost, gained = _changes(pairs)
    count = len(pairs)
    verdict: Gate | None = None if margin is None else "inconclusive"
    if not enough(count / len(keyed), least):
        return AccuracyDifference(
            None, None, None, verdict, None, None, count, lost, gained, COVERS
        )

    interval = tango(lost, gained, count)
    if margin is not None:
        # A failed request is no wrong answer, but a pass must hold however it would have gone.
        worst = [(a.credit or float(not was_heard(a)), b.credit or 0.0) for a, b in told]
        if interval[1] < -margin:
            verdict = "fail"
        elif min(interval[0], tango(*_changes(worst), len(worst))[0]) > -margin:
            verdict = "pass"
    return AccuracyDifference(
        difference=(gained - lost) / count,
        interval=interval,
        p_value=mcnemar(lost, gained),
        verdict=verdict,
        first=fmean(before for before, _ in pairs),
        second=fmean(after for _, after in pairs),
        questions=count,
        lost=lost,
        gained=gained,
        covers=COVERS,
    )


def _changes(pairs: Sequence[tuple[float, float]]) -> tuple[float, float]:
    return sum(max(0.0, a - b) for a, b in pairs), sum(max(0.0, b - a) for a, b in pairs)


def axis_shift(
    scale: Scale,
    first: Mapping[str, Probs],
    second: Mapping[str, Probs],
    least: float,
    margin: float | None,
) -> AxisShift:
    """`margin` is a share of the axis's span. A shift towards either pole counts."""
    before, after = scale.moves(first), scale.moves(second)
    one_sided = before.keys() ^ after.keys()
    before = {id_: move for id_, move in before.items() if id_ in after}
    after = {id_: after[id_] for id_ in before}
    coverage = scale.coverage(before)
    verdict: Gate | None = None if margin is None else "inconclusive"
    if not enough(coverage, least):
        return AxisShift(None, None, None, verdict, None, None, coverage, scale.limits, COVERS)

    scores = scale.score(before), scale.score(after)
    difference = scores[1] - scores[0]
    if len(before) < 2:
        return AxisShift(difference, None, None, verdict, *scores, coverage, scale.limits, COVERS)

    stretches = scale.stretch(before), scale.stretch(after)
    changes = {id_: stretches[1] * after[id_] - stretches[0] * before[id_] for id_ in before}
    # The floor keeps rounding between identical runs from being significant.
    error = max(scale.error(changes), 1e-9 * scale.span)
    reach = student_t(len(changes) - 1) * error
    if margin is not None:
        unknown = scale.coverage(one_sided) * scale.span
        if abs(difference) - reach > margin * scale.span:
            verdict = "fail"
        elif abs(difference) + reach + unknown < margin * scale.span:
            verdict = "pass"
    interval = around(difference, reach, (-scale.span, scale.span))
    p_value = t_test(difference, error, len(changes) - 1)
    return AxisShift(
        difference, interval, p_value, verdict, *scores, coverage, scale.limits, COVERS
    )
