"""What a server's tokenizer says about labels, asked once for each."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from quizharness.backends.base import Token
from quizharness.backends.labels import no_single_token, spellings


class Vocabulary:
    def __init__(self, encode: Callable[[str], Awaitable[list[Token]]]) -> None:
        self._encode = encode
        self._ids: dict[str, dict[int, str]] = {}
        self._lock = asyncio.Lock()

    async def name(self, labels: Sequence[str]) -> dict[int, str]:
        """The tokens that spell the labels, by id. A label that none spells is refused."""
        named: dict[int, str] = {}
        async with self._lock:
            for label in labels:
                if label not in self._ids:
                    self._ids[label] = await self._find(label)
                if not self._ids[label]:
                    raise no_single_token(label)
                named |= self._ids[label]
        return named

    async def _find(self, label: str) -> dict[int, str]:
        found = {}
        # Alone, a text may be given a leading space, so each spelling follows something.
        for anchor, spelling in zip((":", "\n"), spellings(label), strict=True):
            before, after = await asyncio.gather(
                self._encode(anchor), self._encode(anchor + spelling)
            )
            if after and after[:-1] == before:
                found[after[-1].id] = spelling
        return found
