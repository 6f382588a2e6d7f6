"""Counting the tokens used, and stopping at a budget."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from quizharness.errors import BudgetSpent
from quizharness.readings import Usage

CHARACTERS_PER_TOKEN = 4
# However wrong the estimates are, no more prompts than this can overrun a budget.
_MOST_ADMITTED = 64


class Meter:
    def __init__(self, budget: int | None) -> None:
        self.budget = budget
        # What the server reported. `_spent` also holds estimates, for replies with no count.
        self.usage = Usage()
        self._spent = 0
        self._spent_on_probe: int | None = None
        self._reserved: list[int] = []
        self._finished = 0
        self._door = asyncio.Lock()
        self._landed = asyncio.Event()

    def charge(self, usage: Usage, estimate: int) -> None:
        self.usage += usage
        self._spent += usage.prompt_tokens + usage.completion_tokens or estimate

    @asynccontextmanager
    async def admit(self, estimate: int) -> AsyncIterator[None]:
        """Let one prompt in. It is then seen through, so nothing that is paid for is dropped."""
        if self.budget is None:
            yield
            return
        async with self._door:
            while self._may_run_out(self.budget):
                self._landed.clear()
                await self._landed.wait()
            if self._spent >= self.budget:
                raise BudgetSpent(
                    f"The budget of {self.budget:,} tokens is spent ({self._spent:,} used, the "
                    "probe's included). Run the command again to go on, with a larger budget if "
                    "need be."
                )
            if self._spent_on_probe is None:
                self._spent_on_probe = self._spent
            share = max(estimate, (self._spent - self._spent_on_probe) // (self._finished or 1))
            self._reserved.append(share)
        try:
            yield
        finally:
            self._reserved.remove(share)
            self._finished += 1
            self._landed.set()

    def _may_run_out(self, budget: int) -> bool:
        """The first prompt goes alone, to show what one really costs."""
        if not self._reserved:
            return False
        crowded = len(self._reserved) >= (_MOST_ADMITTED if self._finished else 1)
        return crowded or self._spent + sum(self._reserved) >= budget
