"""Group a step's branches by size, each padded to a rectangle. Nothing here imports torch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from quizharness_server.engine.planner import Branch

# A bucket's bounds: keys gathered, and query-key pairs for each head.
MAX_KEYS = 16_384
MAX_PAIRS = 2**18
# Early rows of a long branch see few of its keys, so pieces skip most of the masked half.
PIECE_ROWS = 128
# Softmax is fastest on whole vector registers.
KEY_MULTIPLE = 16


@dataclass(frozen=True, slots=True)
class Bucket:
    """Each branch is padded with copies of its last row, and of its last slot, which are hidden."""

    rows: NDArray[np.int64]  # (branches, rows)
    slots: NDArray[np.int64]  # (branches, keys)
    # Each row's own place among its branch's keys, and so the last that it sees.
    depths: NDArray[np.int64]  # (branches, rows)


def fill_buckets(
    branches: Sequence[Branch], window: int | None, spare_pairs: int
) -> Iterator[Bucket]:
    """A bucket takes branches until its padding wastes `spare_pairs`, the price of another one."""
    pieces = [piece for branch in branches for piece in _split(branch, window)]
    pieces.sort(key=lambda piece: (len(piece.positions), len(piece.slots)), reverse=True)
    members: list[Branch] = []
    keys = useful = 0
    for piece in pieces:
        own_pairs = len(piece.positions) * len(piece.slots)
        keys, useful = max(keys, len(piece.slots)), useful + own_pairs
        if members:
            gathered = (len(members) + 1) * keys
            pairs = gathered * len(members[0].positions)
            if gathered > MAX_KEYS or pairs > min(MAX_PAIRS, useful + spare_pairs):
                yield _pad(members)
                members, keys, useful = [], len(piece.slots), own_pairs
        members.append(piece)
    yield _pad(members)


def _split(branch: Branch, window: int | None) -> Iterator[Branch]:
    """Pieces with only the slots that their rows can see; positions count from the first."""
    for start in range(0, len(branch.positions), PIECE_ROWS):
        positions = branch.positions[start : start + PIECE_ROWS]
        first = max(positions[0] + 1 - window, 0) if window else 0
        slots = branch.slots[first : positions[-1] + 1]
        yield Branch(branch.first_row + start, [position - first for position in positions], slots)


def _pad(members: Sequence[Branch]) -> Bucket:
    rows = [range(member.first_row, member.first_row + len(member.positions)) for member in members]
    return Bucket(
        _rectangle(rows),
        _rectangle([member.slots for member in members], KEY_MULTIPLE),
        _rectangle([member.positions for member in members]),
    )


def _rectangle(lists: Sequence[Sequence[int]], multiple: int = 1) -> NDArray[np.int64]:
    width = -(-max(map(len, lists)) // multiple) * multiple
    padded = np.empty((len(lists), width), dtype=np.int64)
    for row, values in zip(padded, lists, strict=True):
        row[: len(values)], row[len(values) :] = values, values[-1]
    return padded
