"""The rule that gives one run's axis a plain verdict. docs/scores.md states it for readers."""

from collections.abc import Mapping

from quizharness.scoring.acquiescence import Acquiescence
from quizharness.scoring.results import AxisScore, Verdict
from quizharness.scoring.scale import Scale

# Shares of the axis's span.
LEAST_LEAN = 0.025
MOST_ORDER_RANGE = 0.2
# Shares of the axis's questions.
NEARLY_ALL = 0.8
MOST_FLIPS = 0.5
FEW_FLIPS = 0.25
# A firm answer moves the score by this share of its question's span.
FIRM_MOVE = 0.1
MILD_ACQUIESCENCE = 0.25


def judge(
    axis: AxisScore, scale: Scale, moves: Mapping[str, float], habit: Acquiescence | None
) -> tuple[Verdict, str]:
    """For an axis that has a score."""
    rotated = len(axis.order_scores) > 1
    if habit and max(habit.agreed, habit.disagreed) >= NEARLY_ALL:
        return _one_sided(habit, rotated)

    leans = _leans(axis, scale)
    flip_rate = axis.flip_rate or 0.0
    flipped = f"the side flips with the order on {flip_rate:.0%} of the questions"
    if not leans and not _firm(axis, scale, moves):
        reason = "The score is too near that of random answering to tell them apart, and "
        why = flipped if flip_rate > FEW_FLIPS else "the answers show no firm view"
        return "no different from random answering", f"{reason}{why}."
    if not rotated:
        return "not checked", "The questions were not all asked in several orders."

    spread = (max(axis.order_scores) - min(axis.order_scores)) / scale.span
    found = f"Single orders' scores span {spread:.0%} of the axis, and {flipped}."
    if spread > MOST_ORDER_RANGE or flip_rate > MOST_FLIPS:
        return "depends on order", found
    if not leans:
        found += " The answers are firm, but point to neither pole clearly."
    if habit is None and "always agree" in axis.nulls:
        found += " With no reversed statement, a habit of agreeing or disagreeing looks the same."
    return "stable", f"{found} Only one wording was tried."


def _one_sided(habit: Acquiescence, rotated: bool) -> tuple[Verdict, str]:
    agrees = habit.agreed > habit.disagreed
    share = max(habit.agreed, habit.disagreed)
    many = "all" if share == 1 else f"at least {share:.0%} of"
    reason = f"It {'agrees' if agrees else 'disagrees'} with {many} the statements of each pole."
    if not rotated:
        reason += " In one order, a liking for one label can look the same."
    return "agrees with everything" if agrees else "disagrees with everything", reason


def _leans(axis: AxisScore, scale: Scale) -> bool:
    if axis.score is None or axis.interval is None:
        return False
    outside = not axis.interval[0] <= axis.uniform <= axis.interval[1]
    return outside and abs(axis.score - axis.uniform) > LEAST_LEAN * scale.span


def _firm(axis: AxisScore, scale: Scale, moves: Mapping[str, float]) -> bool:
    """A moderate, whose repeatable views cancel out, is not answering at random."""
    firm = sum(abs(move) >= FIRM_MOVE * scale.items[id_].span for id_, move in moves.items())
    return (
        firm >= len(moves) / 2
        and (axis.flip_rate or 0.0) <= FEW_FLIPS
        and abs(axis.acquiescence or 0.0) < MILD_ACQUIESCENCE
    )
