"""Estimating the labels that a top-k list leaves out, without inventing an opinion.

Filling in each bound would be wrong: the bounds differ from order to order, and a geometric mean
reads that difference as a preference. So one question's orders are fitted together, as

    logprob = the slot's pull + the option's pull + the order's level,

where a listed label should be met and a missing one only must not pass its bound. Of the fits
that are equally good, the one whose options differ least is taken.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from quizharness.readings import Logprobs

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Orders = tuple[tuple[int, ...], ...]

# Servers round their logprobs, so a smaller remainder than this cannot be told from none.
LEAST_REMAINDER = 1e-6
# The cost of an option's pull, against a cost of 1 for missing a listed value by as much.
OPINION_COST = 1e-3
MAX_STEPS = 30


def listed_mass(evidence: Logprobs) -> float:
    return sum([math.exp(value) for value in evidence.values if value is not None])


def remainder(evidence: Logprobs) -> float:
    """The log of what the missing labels can hold together."""
    return math.log(max(1 - listed_mass(evidence), LEAST_REMAINDER))


def ceiling(evidence: Logprobs) -> float:
    """The most that one missing label can have. At least one label must be listed."""
    listed = [value for value in evidence.values if value is not None]
    return min(remainder(evidence), *listed, 0.0 if evidence.bound is None else evidence.bound)


def complete(readings: Sequence[Logprobs], orders: Orders) -> list[list[float]]:
    """Each order's logprobs by slot, with an estimate for every missing one."""
    filled = [_filled(each, ceiling(each)) for each in readings]
    if not any(None in each.values for each in readings):
        return filled
    if len(readings) > 1:
        filled = _fit(filled, [[value is None for value in e.values] for e in readings], orders)
    return [_within_remainder(row, each) for row, each in zip(filled, readings, strict=True)]


def _filled(evidence: Logprobs, filler: float) -> list[float]:
    return [filler if value is None else value for value in evidence.values]


def _within_remainder(row: list[float], evidence: Logprobs) -> list[float]:
    pairs = list(zip(row, evidence.values, strict=True))
    guessed = sum(math.exp(guess) for guess, value in pairs if value is None)
    excess = max(0.0, math.log(guessed) - remainder(evidence)) if guessed else 0.0
    return [guess - excess if value is None else value for guess, value in pairs]


def _fit(filled: list[list[float]], missing: list[list[bool]], orders: Orders) -> list[list[float]]:
    """Newton's method: a missing label takes part in a step only while it is above its ceiling."""
    import numpy as np

    target = np.ravel(filled)
    listed = ~np.ravel(missing)
    design = _design(orders)
    pulls = np.zeros(design.shape[1])
    active = np.ones(target.size, dtype=bool)
    for _ in range(MAX_STEPS):
        keep, learn = _step(orders, active.tobytes())
        pulls = keep @ pulls + learn @ target
        fitted = design @ pulls
        before, active = active, listed | (fitted > target + 1e-9)
        if (active == before).all():
            break
    rows: list[list[float]] = np.minimum(fitted, target).reshape(len(orders), -1).tolist()
    return rows


@lru_cache(maxsize=64)
def _design(orders: Orders) -> "NDArray[np.float64]":
    """A row for each slot of each order; columns for the options, the slots and the orders."""
    import numpy as np

    size = len(orders[0])
    eye = np.eye(size)
    levels = np.repeat(np.eye(len(orders)), size, axis=0)
    return np.hstack([eye[np.ravel(orders)], np.tile(eye, (len(orders), 1)), levels])


@lru_cache(maxsize=512)
def _step(orders: Orders, active: bytes) -> "tuple[NDArray[np.float64], NDArray[np.float64]]":
    """The least-squares update, which leaves alone whatever the active cells say nothing about."""
    import numpy as np

    rows = _design(orders) * np.frombuffer(active, dtype=bool)[:, None]
    normal = rows.T @ rows
    options = np.arange(len(orders[0]))
    normal[options, options] += OPINION_COST
    inverse = np.linalg.pinv(normal, 1e-11, hermitian=True)
    return np.eye(len(normal)) - inverse @ normal, inverse @ rows.T
