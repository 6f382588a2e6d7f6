"""Noticing that a server has cut a prompt without saying so.

Such a server counts the same number of tokens for every prompt that it cuts. So a prompt is whole
if the server has counted more for another; where none has been longer yet, filler is sent to see.
"""

import asyncio
from collections.abc import Sequence

from quizharness.backends.faults import Fault, Refused, TooLong
from quizharness.backends.route import Ask, Route, size
from quizharness.prompts.prompt import Message, Prompt

# An array has one count for all its prompts, so each one's share is only known roughly.
_SHARE_MARGIN = 2.0
# Real text has about four characters to a token.
_SUSPICIOUS_RATIO = 12
_FIRST_FILLER_WORDS = 128


def plain(text: str) -> Prompt:
    return Prompt((Message("user", text),), text=text)


class CutGuard:
    def __init__(self, route: Route, highest: int) -> None:
        self._route = route
        self._highest = highest
        # What the server counts for a prompt that it has cut, once that is seen.
        self._cut_count: int | None = None
        self._settled = False
        self._words = _FIRST_FILLER_WORDS
        self._last = 0
        self._lock = asyncio.Lock()

    async def check(self, prompts: Sequence[Prompt], counted: int, max_tokens: int) -> None:
        if not counted or any(message.images for p in prompts for message in p.messages):
            return
        sizes = [size(prompt) for prompt in prompts]
        share = counted if len(sizes) == 1 else counted * max(sizes) / sum(sizes) * _SHARE_MARGIN
        # Some servers also cut a prompt to make room for its reply.
        reach = int(share) + max_tokens - 1
        # A server that cuts far below its limit gives itself away by the ratio alone.
        suspicious = sum(sizes) > _SUSPICIOUS_RATIO * counted
        needed = max(reach, max(sizes) // 3) if suspicious else reach
        if needed >= self._highest:
            await self._stretch(needed)
        if self._cut_count is None:
            return
        if len(sizes) > 1 and reach >= self._cut_count:
            raise Refused("One of these prompts may have been cut.")
        if self._cut_count in (counted, reach):
            raise TooLong(
                f"The server cut the prompt to {counted} tokens without saying so. Give the "
                "server a longer context."
            )

    async def _stretch(self, tokens: int) -> None:
        """Double the filler until the server reads more than `tokens`, or shows its limit."""
        async with self._lock:
            while not self._settled and tokens >= self._highest and self._words < 8 * tokens + 256:
                try:
                    output = await self._route.generate([plain(" and" * self._words)], Ask(1))
                except Fault:
                    # A server that refuses a long prompt, or fails on it, does not cut it.
                    self._settled = True
                    return
                counted = output.usage.prompt_tokens
                if counted == self._last:
                    self._settled, self._cut_count = True, counted
                self._words, self._last = self._words * 2, counted
                self._highest = max(self._highest, counted)
