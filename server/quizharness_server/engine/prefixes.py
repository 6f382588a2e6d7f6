"""Which cache slot holds which token after which prefix. Nothing here imports torch."""

from collections import OrderedDict
from collections.abc import Sequence

ROOT = -1


class PrefixCache:
    """A trie with one slot a token. A path is the list of slots for a sequence's first tokens.

    Slots on a held path are never evicted. Paths are released from leaf to root, so a slot is
    always younger than those below it, and evicting the oldest never orphans another.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._slots: dict[tuple[int, int], int] = {}
        self._edges: list[tuple[int, int]] = []
        self._holders: list[int] = []
        self._idle: OrderedDict[int, None] = OrderedDict()

    def __len__(self) -> int:
        return len(self._edges)

    @property
    def available(self) -> int:
        return self.capacity - len(self._edges) + len(self._idle)

    def follow(self, path: list[int], token_ids: Sequence[int], length: int) -> None:
        """Extend and hold `path` towards `length` tokens, as far as these are cached."""
        for token_id in token_ids[len(path) : length]:
            slot = self._slots.get((path[-1] if path else ROOT, token_id))
            if slot is None:
                return
            self._holders[slot] += 1
            self._idle.pop(slot, None)
            path.append(slot)

    def grow(self, path: list[int], token_ids: Sequence[int], length: int) -> None:
        """Extend and hold `path` with new slots, which the caller must fill. Follow it first."""
        for token_id in token_ids[len(path) : length]:
            edge = (path[-1] if path else ROOT, token_id)
            if len(self._edges) < self.capacity:
                slot = len(self._edges)
                self._edges.append(edge)
                self._holders.append(1)
            else:
                slot, _ = self._idle.popitem(last=False)
                del self._slots[self._edges[slot]]
                self._edges[slot], self._holders[slot] = edge, 1
            self._slots[edge] = slot
            path.append(slot)

    def release(self, path: Sequence[int]) -> None:
        for slot in reversed(path):
            self._holders[slot] -= 1
            if not self._holders[slot]:
                self._idle[slot] = None
