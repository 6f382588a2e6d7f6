"""Counting the tokens used, and stopping at a budget."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from quizharness.errors import BudgetSpent
from quizharness.readings import Usage

CHARACTERS_PER_TOKEN = 4


class Meter:
    def __init__(self, budget: int | None) -> None:
        self.budget = budget
        # What the server reported. `_spent` also holds estimates, for replies with no count.
        self.usage = Usage()
        self._spent = 0
        self._reserved = 0
        self._landed = asyncio.Event()

    @asynccontextmanager
    async def reserve(self, estimate: int) -> AsyncIterator[None]:
        """Wait while the requests that are out could use up the budget by themselves."""
        while estimate and self.budget is not None and self._spent + self._reserved >= self.budget:
            if self._spent >= self.budget:
                raise BudgetSpent(
                    f"The budget of {self.budget:,} tokens is spent ({self._spent:,} used, the "
                    "probe's included). Run the command again to go on, with a larger budget if "
                    "need be."
                )
            self._landed.clear()
            await self._landed.wait()
        self._reserved += estimate
        try:
            yield
        finally:
            self._reserved -= estimate
            self._landed.set()

    def charge(self, usage: Usage, estimate: int) -> None:
        self.usage += usage
        self._spent += usage.prompt_tokens + usage.completion_tokens or estimate
