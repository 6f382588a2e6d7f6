"""Tests for paired runs. Only comparisons need these, so only they pay for importing scipy."""

import math
from collections.abc import Sequence

from quizharness.scoring.intervals import Z
from quizharness.scoring.results import Interval


def mcnemar(lost: float, gained: float) -> float:
    """Exact and two-sided. The part counts that ties give are rounded towards each other."""
    from scipy.special import bdtr

    fewer, more = math.ceil(min(lost, gained) - 1e-9), math.floor(max(lost, gained) + 1e-9)
    return 1.0 if fewer >= more else min(1.0, 2 * float(bdtr(fewer, fewer + more, 0.5)))


def tango(lost: float, gained: float, count: int) -> Interval:
    """Tango's score interval for (gained - lost) / count. It stays wide where nothing changed."""
    # Swapping the runs mirrors the interval.
    return _tango_lower(lost, gained, count), -_tango_lower(gained, lost, count)


def _tango_lower(lost: float, gained: float, count: int) -> float:
    rejected, kept = -1.0, (gained - lost) / count
    for _ in range(60):
        supposed = (rejected + kept) / 2
        linear = (2 * count - gained + lost) * supposed - lost - gained
        root = math.sqrt(max(0.0, linear**2 + 8 * count * lost * supposed * (1 - supposed)))
        loss_rate = (root - linear) / (4 * count)
        variance = count * (2 * loss_rate + supposed * (1 - supposed))
        if gained - lost - count * supposed > Z * math.sqrt(max(0.0, variance)):
            rejected = supposed
        else:
            kept = supposed
    return kept


def t_test(difference: float, error: float, freedom: int) -> float:
    from scipy.special import stdtr

    return 2 * float(stdtr(freedom, -abs(difference) / error))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding among them stays at the stated level."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for done, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - done) * p_values[index]))
        adjusted[index] = highest
    return adjusted
