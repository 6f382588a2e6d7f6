"""The orders in which a question's options are shown."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import permutations, product
from math import factorial, lcm, prod

from quizharness.errors import InputError
from quizharness.prompts.prompt import Order
from quizharness.prompts.references import ties_of
from quizharness.quiz.model import MAX_OPTIONS, Question

# Every order of seven options.
MAX_ORDERS = 5040

# Slots whose options may trade places.
Group = tuple[int, ...]


def orders_for(question: Question, scheme: str) -> list[Order]:
    """Distinct orders, the file's own first. `scheme` is cyclic, mirror, all or 1."""
    count = len(question.options)
    if scheme == "1":
        return [tuple(range(count))]
    groups = _groups(question)
    if scheme == "all" and (total := prod(factorial(len(g)) for g in groups)) > MAX_ORDERS:
        raise InputError(
            f"Question {question.id}: its {count} options have {total:,} orders, and --orders all "
            f"stops at {MAX_ORDERS:,} (seven options). Use --orders cyclic."
        )
    return list(_orders(count, groups, scheme))


def _groups(question: Question) -> tuple[Group, ...]:
    ties = ties_of(question)
    groups: list[list[int]] = [[]]
    for index, option in enumerate(question.options):
        if index in ties.barriers:
            groups.append([])
        elif not option.pinned and index not in ties.fixed:
            groups[-1].append(index)
    return tuple(tuple(group) for group in groups if len(group) > 1)


@lru_cache(maxsize=256)
def _orders(count: int, groups: tuple[Group, ...], scheme: str) -> tuple[Order, ...]:
    arrangements: Iterable[Sequence[Group]]
    if scheme == "cyclic":
        arrangements = (
            [group[shift % len(group) :] + group[: shift % len(group)] for group in groups]
            for shift in range(_rotations(groups))
        )
    elif scheme == "mirror":
        arrangements = (groups, [group[::-1] for group in groups])
    elif scheme == "all":
        arrangements = product(*map(permutations, groups))
    else:
        raise InputError(f"No orders are named {scheme!r}. Use cyclic, mirror, all or 1.")
    return tuple(dict.fromkeys(_place(count, groups, each) for each in arrangements))


def _rotations(groups: tuple[Group, ...]) -> int:
    """Enough for each option to stand equally often in each of its slots, if that is few."""
    even = lcm(*map(len, groups))
    return even if even <= MAX_OPTIONS else max(map(len, groups))


def _place(count: int, groups: Sequence[Group], arrangement: Sequence[Group]) -> Order:
    order = list(range(count))
    for slots, options in zip(groups, arrangement, strict=True):
        for slot, option in zip(slots, options, strict=True):
            order[slot] = option
    return tuple(order)
