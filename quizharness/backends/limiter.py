"""How many requests may be out at once: halved when the server objects, and grown back slowly."""

import asyncio
import heapq
import itertools
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# One 429 may be chance. Several with no success between them are a limit that holds for everyone.
_THROTTLES_BEFORE_PAUSE = 4
_held_ticket: ContextVar[int | None] = ContextVar("ticket", default=None)


class Limiter:
    def __init__(self, most: int) -> None:
        self.most = most
        self.limit = float(most)
        self._out = 0
        self._tickets = itertools.count()
        self._waiting: list[tuple[int, int, asyncio.Future[None]]] = []
        self._halved_at = 0.0
        self._throttles = 0
        self._pause: asyncio.TimerHandle | None = None

    def resize(self, most: int) -> None:
        self.most, self.limit = most, float(most)

    def ticket(self) -> int:
        """A place in the queue."""
        held = _held_ticket.get()
        return next(self._tickets) if held is None else held

    @contextmanager
    def one_place(self) -> Iterator[None]:
        """Requests made within share a place, so a follow-up does not wait behind new prompts."""
        token = _held_ticket.set(self.ticket())
        try:
            yield
        finally:
            _held_ticket.reset(token)

    async def enter(self, ticket: int) -> None:
        turn = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (ticket, next(self._tickets), turn))
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.leave()
            raise

    def leave(self) -> None:
        self._out -= 1
        self._admit()

    def succeeded(self) -> None:
        self._throttles = 0
        self.limit = min(self.most, self.limit + 1 / self.limit)

    def throttled(self, sent_at: float, retry_after: float) -> None:
        # Requests that were already out when the limit fell say nothing about the new one.
        if sent_at >= self._halved_at:
            self.limit = max(1.0, self.limit / 2)
            self._halved_at = time.monotonic()
        self._throttles += 1
        if self._throttles >= _THROTTLES_BEFORE_PAUSE and not self._pause:
            self._pause = asyncio.get_running_loop().call_later(retry_after or 0.25, self._resume)

    def _resume(self) -> None:
        self._pause = None
        self._admit()

    def _admit(self) -> None:
        while self._waiting and self._out < int(self.limit) and not self._pause:
            *_, turn = heapq.heappop(self._waiting)
            if not turn.cancelled():
                self._out += 1
                turn.set_result(None)
