"""Keeps long stretches of plain computing off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

# About two milliseconds of work. Less is done on the spot, so it never waits behind more.
INLINE_SIZE = 8192

_WORKERS = ThreadPoolExecutor(2, thread_name_prefix="offload")


async def offload(size: int, work: Callable[[], T]) -> T:
    """`size` counts the characters, tokens or logprobs that `work` goes through."""
    if size <= INLINE_SIZE:
        return work()
    return await asyncio.wrap_future(_WORKERS.submit(work))
