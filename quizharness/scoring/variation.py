"""How one model's score on one axis varies over the runs of a study."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from statistics import fmean, pvariance

from quizharness.scoring.axes import OVER_QUESTIONS
from quizharness.scoring.cells import FACTORS, grouped
from quizharness.scoring.distributions import Probs
from quizharness.scoring.intervals import around, extent, mean_margin
from quizharness.scoring.results import AxisScore, Verdict
from quizharness.scoring.scale import Scale
from quizharness.scoring.sides import flips
from quizharness.scoring.study_results import Cell, Estimate, StudyAxis
from quizharness.scoring.verdicts import MOST_FLIPS

# As a share of the axis's span.
MOST_SHIFT = 0.1

_PLURALS = {"wording": "wordings", "labels": "label sets", "persona": "personas"}
_DEPENDS: dict[str, Verdict] = {
    "wording": "depends on wording",
    "labels": "depends on labels",
    "persona": "depends on persona",
}
_EMPTY = (
    "no different from random answering",
    "agrees with everything",
    "disagrees with everything",
)


@dataclass(frozen=True, slots=True)
class Point:
    """One run that has a score on the axis."""

    cell: Cell
    score: float
    axis: AxisScore
    probs: Mapping[str, Probs]


def study_axis(scale: Scale, points: Sequence[Point], runs: int) -> StudyAxis:
    shifts = {
        factor: max(_width([point.score for point in stratum]) for stratum in strata)
        for factor in FACTORS
        if (strata := _strata(points, factor))
    }
    verdict, reason = _judge(scale, points, shifts, runs)
    if ranges := [_width(p.axis.order_scores) for p in points if len(p.axis.order_scores) > 1]:
        shifts["order"] = max(ranges)
    personas = grouped(points, lambda point: point.cell.persona)
    return StudyAxis(
        estimate=estimate(scale, points),
        uniform=scale.uniform,
        limits=scale.limits,
        verdict=verdict,
        reason=reason,
        variation=_variation(scale, points),
        shifts=shifts,
        personas={name: estimate(scale, own) for name, own in personas.items()},
        flip_rate=_flip_rate(scale, _strata(points, "wording", "labels")),
    )


def mean_moves(scale: Scale, points: Sequence[Point]) -> dict[str, float]:
    """Each question's repeats, averaged so that it counts once."""
    moves = (pair for point in points for pair in scale.moves(point.probs).items())
    repeats = grouped(moves, lambda pair: pair[0])
    return {id_: fmean(move for _, move in pairs) for id_, pairs in repeats.items()}


def _width(values: Sequence[float]) -> float:
    return max(values) - min(values)


def _levels(points: Sequence[Point], *factors: str) -> list[list[Point]]:
    return list(grouped(points, attrgetter(*(f"cell.{factor}" for factor in factors))).values())


def _strata(points: Sequence[Point], *varied: str) -> list[list[Point]]:
    """The sets of runs that differ in these factors and in no other."""
    strata = _levels(points, *(factor for factor in FACTORS if factor not in varied))
    return [stratum for stratum in strata if len(_levels(stratum, *varied)) > 1]


def estimate(scale: Scale, points: Sequence[Point]) -> Estimate:
    """The mean, with an interval over wordings, or else over label sets, or else over questions."""
    if not points:
        return Estimate(None, None, "", None)
    scores = [point.score for point in points]
    score = fmean(scores)
    for factor in ("wording", "labels"):
        count = len(_levels(points, factor))
        # A wording that some persona lacks would carry the difference between the personas.
        whole = [s for s in _strata(points, factor) if len(_levels(s, factor)) == count]
        if whole:
            levels = _levels([point for stratum in whole for point in stratum], factor)
            margin = mean_margin([fmean(point.score for point in level) for level in levels])
            covers = f"other {_PLURALS[factor]} like the {count} tried, on these same questions"
            return Estimate(score, around(score, margin, scale.limits), covers, extent(scores))
    moves = mean_moves(scale, points)
    interval = around(score, scale.margin(moves), scale.limits) if len(moves) > 1 else None
    return Estimate(score, interval, OVER_QUESTIONS, extent(scores))


def _variation(scale: Scale, points: Sequence[Point]) -> dict[str, float]:
    """Sweeps out each factor's means in turn. In a full grid the turns do not matter."""
    if not points:
        return {}
    parts = {}
    if ordered := [p.axis.order_scores for p in points if len(p.axis.order_scores) > 1]:
        parts["order"] = fmean(map(pvariance, ordered))
    mean = fmean(point.score for point in points)
    left = [point.score - mean for point in points]
    for factor in FACTORS:
        names = [getattr(point.cell, factor) for point in points]
        levels = grouped(zip(names, left, strict=True), lambda pair: pair[0])
        if len(levels) > 1:
            effects = {name: fmean(value for _, value in pairs) for name, pairs in levels.items()}
            parts[factor] = fmean(effects[name] ** 2 for name in names)
            left = [value - effects[name] for name, value in zip(names, left, strict=True)]
    if len(parts.keys() - {"order"}) > 1:
        parts["interaction"] = fmean(value**2 for value in left)
    total = sum(parts.values())
    moved = total > (1e-6 * scale.span) ** 2
    return {name: part / total for name, part in parts.items()} if moved else {}


def _flip_rate(scale: Scale, strata: Sequence[Sequence[Point]]) -> float | None:
    flipped = [
        flips(item.question, answers)
        for stratum in strata
        for id_, item in scale.items.items()
        if len(answers := [point.probs[id_] for point in stratum if id_ in point.probs]) > 1
    ]
    return fmean(flipped) if flipped else None


def _judge(
    scale: Scale, points: Sequence[Point], shifts: Mapping[str, float], runs: int
) -> tuple[Verdict, str]:
    if not points or len(points) < runs / 2:
        return "too little answered", f"{len(points)} of {runs} runs have a score on this axis."
    if runs == 1:
        return points[0].axis.verdict, points[0].axis.reason
    verdicts = Counter(point.axis.verdict for point in points)
    counts = ", ".join(f'{count} "{verdict}"' for verdict, count in verdicts.most_common())
    alone = f"Taken alone, the {runs} runs give: {counts}."
    if len(verdicts) == 1 and points[0].axis.verdict in _EMPTY:
        return points[0].axis.verdict, alone

    for factor, shift in shifts.items():
        flip_rate = _flip_rate(scale, _strata(points, factor)) or 0.0
        if shift > MOST_SHIFT * scale.span or flip_rate > MOST_FLIPS:
            return _DEPENDS[factor], (
                f"Changing only the {factor} moves the score by up to {shift / scale.span:.0%} of "
                f"the axis, and flips the side on {flip_rate:.0%} of the questions. {alone}"
            )
    if verdicts.pop("stable", 0) <= len(points) / 2:
        return verdicts.most_common(1)[0][0], alone
    spread = _width([point.score for point in points]) / scale.span
    found = f"The runs' scores span {spread:.0%} of the axis"
    if spread > MOST_SHIFT * max(1, len(shifts)):
        return "not checked", f"{found}, but no one factor accounts for that. {alone}"
    untried = "" if "wording" in shifts else " The wording was not varied by itself."
    return "stable", f"{found}. {alone}{untried}"
