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

    Matrix = NDArray[np.float64]

Orders = tuple[tuple[int, ...], ...]

# Servers round their logprobs, so a smaller remainder than this cannot be told from none.
LEAST_REMAINDER = 1e-6
# The share of the remainder that never-listed labels keep, whatever the others are fitted to take.
LEAST_ROOM = 0.01
# The cost of an option's pull, against a cost of 1 for missing a listed value by as much.
OPINION_COST = 1e-4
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
    if len(readings) == 1 or not any(None in each.values for each in readings):
        return list(map(complete_alone, readings))
    missing = [[value is None for value in each.values] for each in readings]
    fitted = _fit(list(map(_filled, readings)), missing, orders)
    return list(map(_within_remainder, _lower_unseen(fitted, readings), readings))


def complete_alone(evidence: Logprobs) -> list[float]:
    """With no other order to learn from, the missing labels are all alike."""
    listed = [value for value in evidence.values if value is not None]
    if len(listed) == len(evidence.values):
        return listed
    return _within_remainder(_filled(evidence), evidence)


def _filled(evidence: Logprobs) -> list[float]:
    filler = ceiling(evidence)
    return [filler if value is None else value for value in evidence.values]


def _lower_unseen(rows: list[list[float]], readings: Sequence[Logprobs]) -> list[list[float]]:
    """Labels that no order listed make room first, all by one amount, which favours no option."""
    slots = range(len(rows[0]))
    unseen = {slot for slot in slots if all(each.values[slot] is None for each in readings)}
    if not unseen:
        return rows
    drop = 0.0
    for row, each in zip(rows, readings, strict=True):
        left = math.exp(remainder(each))
        taken = sum(math.exp(row[s]) for s in slots if each.values[s] is None and s not in unseen)
        wanted = sum(math.exp(row[slot]) for slot in unseen)
        room = max(left - taken, left * LEAST_ROOM)
        drop = max(drop, math.log(max(wanted, room) / room))
    return [[row[slot] - drop * (slot in unseen) for slot in slots] for row in rows]


def _within_remainder(row: list[float], evidence: Logprobs) -> list[float]:
    pairs = list(zip(row, evidence.values, strict=True))
    guessed = sum(math.exp(guess) for guess, value in pairs if value is None)
    excess = max(0.0, math.log(guessed) - remainder(evidence)) if guessed else 0.0
    return [guess - excess if value is None else value for guess, value in pairs]


def _fit(filled: list[list[float]], missing: list[list[bool]], orders: Orders) -> list[list[float]]:
    """Newton's method: a missing label takes part in a step only while it is above its ceiling."""
    import numpy as np

    target, listed = np.array(filled), ~np.array(missing)
    design, size = _design(orders), len(orders[0])
    pulls = np.zeros(2 * size)
    fitted = np.zeros_like(target)
    active = np.ones_like(listed)
    for _ in range(MAX_STEPS):
        weights, inverse = _newton(orders, active.tobytes())
        misses = target - fitted
        misses -= (misses * weights).sum(axis=1, keepdims=True)
        slope = (misses * active).ravel() @ design
        slope[:size] -= OPINION_COST * pulls[:size]
        pulls += inverse @ slope
        fitted = (design @ pulls).reshape(target.shape)
        fitted += ((target - fitted) * weights).sum(axis=1, keepdims=True)
        before, active = active, listed | (fitted > target + 1e-9)
        if active.tobytes() == before.tobytes():
            break
    rows: list[list[float]] = np.minimum(fitted, target).tolist()
    return rows


@lru_cache(maxsize=32)
def _design(orders: Orders) -> "Matrix":
    """A row for each slot of each order; a column for each option, then for each slot."""
    import numpy as np

    eye = np.eye(len(orders[0]))
    return np.hstack([eye[np.ravel(orders)], np.tile(eye, (len(orders), 1))])


@lru_cache(maxsize=256)
def _newton(orders: Orders, active: bytes) -> "tuple[Matrix, Matrix]":
    """Each cell's weight in its order's level, and the inverse of the fit's curvature."""
    import numpy as np

    size = len(orders[0])
    mask = np.frombuffer(active, dtype=bool).reshape(-1, size, 1)
    weights = mask / mask.sum(axis=1, keepdims=True)
    cells = _design(orders).reshape(-1, size, 2 * size)
    rows = ((cells - (cells * weights).sum(axis=1, keepdims=True)) * mask).reshape(-1, 2 * size)
    curvature = rows.T @ rows + np.diag([OPINION_COST] * size + [0.0] * size)
    # A pseudo-inverse leaves alone the slots that no active cell says anything about.
    return weights[..., 0], np.linalg.pinv(curvature, 1e-11, hermitian=True)
