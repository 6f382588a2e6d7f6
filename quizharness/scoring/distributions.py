"""Arithmetic on one question's distribution over its options."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import mul

Probs = tuple[float, ...]

# Probabilities this close differ by rounding only.
TIE = 1e-6


def softmax(logs: Sequence[float]) -> Probs:
    top = max(logs)
    weights = [math.exp(value - top) for value in logs]
    total = sum(weights)
    return tuple([weight / total for weight in weights])


def even(size: int) -> Probs:
    return (1 / size,) * size


def mean_of(rows: Sequence[Sequence[float]]) -> tuple[float, ...]:
    return tuple([sum(column) / len(rows) for column in zip(*rows, strict=True)])


def dot(probs: Iterable[float], values: Iterable[float]) -> float:
    return float(sum(map(mul, probs, values)))


def leaders(probs: Sequence[float]) -> tuple[int, ...]:
    """Every option that shares first place."""
    least = max(probs) - TIE
    return tuple([index for index, prob in enumerate(probs) if prob >= least])


def credit(chosen: Sequence[int], right: Sequence[int]) -> float:
    """The chance of being right when a fair lot decides among the chosen."""
    return sum([index in right for index in chosen]) / len(chosen)


def in_file_order(by_slot: Sequence[float], order: Sequence[int]) -> tuple[float, ...]:
    values = [0.0] * len(order)
    for option, value in zip(order, by_slot, strict=True):
        values[option] = value
    return tuple(values)


def total_variation(first: Sequence[float], second: Sequence[float]) -> float:
    return sum(abs(p - q) for p, q in zip(first, second, strict=True)) / 2


def wasserstein(first: Sequence[float], second: Sequence[float]) -> float:
    """For options one step apart, as a share of the whole scale."""
    gaps = accumulate(p - q for p, q in zip(first, second, strict=True))
    return sum(map(abs, gaps)) / (len(first) - 1)


def kullback_leibler(first: Sequence[float], second: Sequence[float]) -> float:
    terms = (
        p * (math.log(p) - math.log(q)) if q else math.inf
        for p, q in zip(first, second, strict=True)
        if p
    )
    return max(0.0, sum(terms))


def jensen_shannon(first: Sequence[float], second: Sequence[float]) -> float:
    def entropy(probs: Sequence[float]) -> float:
        return -sum(p * math.log(p) for p in probs if p)

    return max(0.0, entropy(mean_of([first, second])) - (entropy(first) + entropy(second)) / 2)
