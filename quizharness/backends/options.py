"""Request fields that a server may refuse, and finding the forms that it takes."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar

from quizharness.backends.faults import Refused, TooLong

T = TypeVar("T")
Fields = Mapping[str, Any]
# The forms of each option, best first. An empty form leaves the option out.
Options = Mapping[str, Sequence[Fields]]


def optional(fields: Fields) -> dict[str, Sequence[Fields]]:
    return {name: [{name: value}, {}] for name, value in fields.items()}


class Negotiator:
    """Steps an option down when the server refuses it. A form that has once worked is kept."""

    def __init__(self) -> None:
        self._agreed: dict[str, int] = {}
        # Why each option was stepped down.
        self.refusals: dict[str, str] = {}

    def agreed(self, name: str) -> int:
        return self._agreed.get(name, 0)

    async def send(self, options: Options, send: Callable[[Fields], Awaitable[T]]) -> T:
        ranks = {name: self.agreed(name) for name in options}
        open_names = [name for name in options if name not in self._agreed]

        async def attempt(ranks: Mapping[str, int]) -> T:
            fields: dict[str, Any] = {}
            for name, forms in options.items():
                fields |= forms[ranks[name]]
            return await send(fields)

        while True:
            try:
                result = await attempt(ranks)
                break
            except TooLong:
                raise
            except Refused as refusal:
                movable = [name for name in open_names if ranks[name] + 1 < len(options[name])]
                if not movable:
                    raise
                named = [n for n in movable if _names_any(str(refusal), options[n][ranks[n]])]
                if not named:
                    result = await self._add_one_by_one(options, ranks, movable, attempt)
                    break
                ranks[named[0]] += 1
                self.refusals[named[0]] = str(refusal)
        for name in open_names:
            self._agreed.setdefault(name, ranks[name])
        return result

    async def _add_one_by_one(
        self,
        options: Options,
        ranks: dict[str, int],
        suspects: Sequence[str],
        attempt: Callable[[Mapping[str, int]], Awaitable[T]],
    ) -> T:
        """For a refusal that blames no field: leave out all that can be, then put each back."""
        wanted = {name: ranks[name] for name in suspects if not options[name][-1]}
        ranks |= {name: len(options[name]) - 1 for name in wanted}
        try:
            result = await attempt(ranks)
        except Refused:
            # What cannot be left out may have another form.
            if len(wanted) == len(suspects):
                raise
            ranks |= {name: len(options[name]) - 1 for name in suspects}
            result = await attempt(ranks)
        for name, best in wanted.items():
            for rank in range(best, ranks[name]):
                try:
                    result = await attempt(ranks | {name: rank})
                except Refused as refusal:
                    self.refusals[name] = str(refusal)
                else:
                    ranks[name] = rank
                    break
        return result


def _names_any(message: str, fields: Fields) -> bool:
    return any(re.search(rf"(?<![\w\\]){re.escape(name)}\b", message.lower()) for name in fields)
