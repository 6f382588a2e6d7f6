"""How often a request is tried, and how long to wait in between."""

import random
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from quizharness.backends.faults import Busy, Doubtful, Throttled, TimedOut, Transient, Unreachable

T = TypeVar("T")

# When 3 requests in 10 fail, 12 tries lose one request in two million.
TRIES = 12
QUICK_TRIES = 4
FIRST_WAIT = 0.1
LONGEST_WAIT = 2.0
# Rate limits count by the minute, so their waits must add up to more than one.
LONGEST_THROTTLED_WAIT = 60.0
LONGEST_RETRY_AFTER = 120.0
UNREACHABLE_SECONDS = 2.0


async def retry(tries: int, attempt: Callable[[], Awaitable[T]], *, hurried: bool = False) -> T:
    """`hurried`: the request may well be one that the server can never take."""
    retrying = AsyncRetrying(
        retry=retry_if_exception_type((Transient, Doubtful)),
        stop=_Patience(tries),
        wait=partial(_wait, hurried=hurried),
        reraise=True,
    )
    return await retrying(attempt)


class _Patience:
    """Says when to stop trying. Each kind of fault has its own allowance."""

    def __init__(self, tries: int) -> None:
        self._left = {Throttled: TRIES, Unreachable: TRIES, TimedOut: 2, Doubtful: QUICK_TRIES}
        self._others = tries
        self._reached_at: float | None = None

    def __call__(self, state: RetryCallState) -> bool:
        fault = _fault(state)
        if isinstance(fault, Transient) and fault.retry_after > LONGEST_RETRY_AFTER:
            return True
        if not isinstance(fault, Unreachable):
            self._reached_at = None
        elif self._reached_at is None:
            self._reached_at = time.monotonic()
        elif time.monotonic() - self._reached_at > UNREACHABLE_SECONDS:
            return True
        for kind in self._left:
            if isinstance(fault, kind):
                self._left[kind] -= 1
                return not self._left[kind]
        self._others -= 1
        return not self._others


def _fault(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _wait(state: RetryCallState, hurried: bool) -> float:
    fault = _fault(state)
    if isinstance(fault, Transient) and fault.retry_after:
        return fault.retry_after + random.uniform(0, FIRST_WAIT)
    longest = LONGEST_THROTTLED_WAIT if isinstance(fault, Throttled) else LONGEST_WAIT
    if hurried and not isinstance(fault, Busy):
        longest = FIRST_WAIT / 2
    return min(longest, FIRST_WAIT * 2.0 ** (state.attempt_number - 1)) * random.uniform(0.5, 1)
