"""Noticing that a server has cut a prompt without saying so.

Such a server counts the same number of tokens for every prompt that it cuts. So a prompt is whole
if the server has counted more for another; where none has been longer yet, filler is sent to see.
"""

import asyncio
from collections.abc import Sequence

from quizharness.backends.faults import Refused, TooLong
from quizharness.backends.route import Ask, Route, size
from quizharness.prompts.prompt import Message, Prompt

# An array has one count for all its prompts, so each one's share is only known roughly.
_SHARE_MARGIN = 2.0
# Real text has about four characters to a token.
_SUSPICIOUS_RATIO = 12


def plain(text: str) -> Prompt:
    return Prompt((Message("user", text),), text=text)


class CutGuard:
    def __init__(self, route: Route, highest: int) -> None:
        self._route = route
        self._highest = highest
        # What the server counts for a prompt that it has cut, once that is seen.
        self._cut_count: int | None = None
        self._refuses = False
        self._lock = asyncio.Lock()

    async def check(self, prompts: Sequence[Prompt], counted: int) -> None:
        if not counted or any(message.images for p in prompts for message in p.messages):
            return
        sizes = [size(prompt) for prompt in prompts]
        share = counted if len(sizes) == 1 else counted * max(sizes) / sum(sizes) * _SHARE_MARGIN
        # A server that cuts far below its limit gives itself away by the ratio alone.
        if sum(sizes) > _SUSPICIOUS_RATIO * counted:
            await self._stretch(max(int(share), max(sizes) // 3))
        elif share >= self._highest:
            await self._stretch(int(share))
        if self._cut_count is None:
            return
        if len(sizes) > 1 and share >= self._cut_count:
            raise Refused("One of these prompts may have been cut.")
        if counted == self._cut_count:
            raise TooLong(
                f"The server cut the prompt to {counted} tokens without saying so. Give the "
                "server a longer context."
            )

    async def _stretch(self, tokens: int) -> None:
        """Find out whether the server reads more than `tokens`."""
        async with self._lock:
            if self._refuses or self._cut_count is not None or tokens < self._highest:
                return
            words = tokens * 3 // 2 + 16
            try:
                counted = await self._count(words)
                if counted > tokens:
                    self._highest = counted
                elif counted == await self._count(words * 2):
                    self._cut_count = counted
            except TooLong:
                self._refuses = True

    async def _count(self, words: int) -> int:
        output = await self._route.generate([plain(" and" * words)], Ask(1))
        return output.usage.prompt_tokens
