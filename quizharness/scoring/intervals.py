"""95% intervals, from the standard library alone: importing scipy would slow every run."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean

from quizharness.scoring.results import Interval

Z = NormalDist().inv_cdf(0.975)
UNIT = (0.0, 1.0)

_SMALL_T = (12.706205, 4.302653, 3.182446, 2.776445, 2.570582, 2.446912, 2.364624, 2.306004)


def student_t(freedom: int) -> float:
    """Student's 97.5% quantile: a table, then Fisher's expansion, which is within 1e-4."""
    if freedom <= len(_SMALL_T):
        return _SMALL_T[freedom - 1]
    terms = (
        (Z**3 + Z) / 4,
        (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
        (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
        (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92160,
    )
    return Z + sum(term / float(freedom) ** power for power, term in enumerate(terms, 1))


def around(centre: float, margin: float, limits: Interval) -> Interval:
    return max(limits[0], centre - margin), min(limits[1], centre + margin)


def wilson(share: float, count: float) -> Interval:
    spread = Z * Z / count
    margin = math.sqrt(spread * share * (1 - share) + spread * spread / 4)
    return around((share + spread / 2) / (1 + spread), margin / (1 + spread), UNIT)


def mean_margin(values: Sequence[float]) -> float:
    """Half the width of the interval for the mean of two or more values."""
    count, mean = len(values), fmean(values)
    error = math.sqrt(sum((value - mean) ** 2 for value in values) / (count * (count - 1)))
    return student_t(count - 1) * error


def mean_interval(values: Sequence[float], limits: Interval) -> Interval | None:
    return around(fmean(values), mean_margin(values), limits) if len(values) > 1 else None


def macro_interval(shares: Sequence[float], counts: Sequence[int]) -> Interval:
    """For the plain mean of several groups' shares: Wilson's, at the effective sample size."""
    mean = fmean(shares)
    # One right and one wrong answer, spread over the groups, keep a variance above zero.
    extra = 1 / len(shares)
    eased = [(s * n + extra) / (n + 2 * extra) for s, n in zip(shares, counts, strict=True)]
    # A group of one cannot show its own variance, so it takes that of the whole.
    whole = fmean(eased) * (1 - fmean(eased))
    variance = sum(
        share * (1 - share) / (count - 1) if count > 1 else whole
        for share, count in zip(eased, counts, strict=True)
    )
    return wilson(mean, whole * len(shares) ** 2 / variance)


def extent(values: Sequence[float]) -> Interval:
    return min(values), max(values)


def enough(coverage: float, least: float) -> bool:
    """Whether a score may be shown. Rounding in a sum of weights must not withhold it."""
    return coverage > 0 and coverage >= least - 1e-9
