"""The backend: a probed route, with each prompt's failure kept to itself."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TypeVar

from quizharness.backends import probe
from quizharness.backends.asking import Asker
from quizharness.backends.base import Endpoint, Token
from quizharness.backends.cuts import plain
from quizharness.backends.faults import Fault, Refused, TooLong, Transient
from quizharness.backends.labels import spelled
from quizharness.backends.route import Ask, Route
from quizharness.blocking import all_of
from quizharness.errors import BudgetSpent, EndpointError
from quizharness.prompts.prompt import Continuations, Prompt
from quizharness.readings import Failure, Likelihoods, Logprobs, Replies, Usage

log = logging.getLogger("quizharness")

Item = TypeVar("Item")
Result = TypeVar("Result")

_CANARY_TOKENS = 5
# A server that answered anything this lately is up.
_ALIVE_SECONDS = 2.0


class RemoteBackend:
    def __init__(self, findings: probe.Findings, chat_routes: Sequence[Route] = ()) -> None:
        self._route = findings.route
        self._server = findings.route.server
        self._transport = findings.route.transport
        self._asker = Asker(findings.route, findings.guard)
        self._chat_routes = chat_routes
        self._chat: RemoteBackend | None = None
        self._health = asyncio.Lock()
        self._down: str | None = None
        self.endpoint = _endpoint(findings)
        # A budget is checked between requests, so under one they are kept small.
        self.batch_size = self._route.batch_size if self._transport.meter.budget is None else 1

    @property
    def usage(self) -> Usage:
        return self._transport.meter.usage

    async def read_labels(self, prompts: Sequence[Prompt]) -> list[Logprobs | Failure]:
        if not self._route.logprobs:
            raise EndpointError("This server gives no logprobs. Use --method sampling.")
        return await self._in_batches(prompts, self._asker.read)

    async def write(
        self, prompts: Sequence[Prompt], *, max_tokens: int, samples: int | None = None
    ) -> list[Replies | Failure]:
        if samples is None:
            return await self._in_batches(prompts, lambda some: self._asker.write(some, max_tokens))

        async def sample(one: Sequence[Prompt]) -> list[Replies]:
            return [await self._asker.sample(one[0], max_tokens, samples)]

        return await self._each([[prompt] for prompt in prompts], sample)

    async def score_texts(self, items: Sequence[Continuations]) -> list[Likelihoods | Failure]:
        if not self.endpoint.likelihoods:
            raise EndpointError(
                "This server does not give the logprobs of a prompt's own tokens. Use the bundled "
                "server, vLLM or SGLang."
            )
        size = self.batch_size if self._server.scores_in_batches else 1
        return await self._each(_chunks(items, size), self._route.score)

    async def tokenize(self, text: str, *, as_prompt: bool = True) -> list[Token] | None:
        sent = self._server.one_bos(text) if as_prompt else text
        try:
            return await self._server.tokenize(sent, special=as_prompt)
        except Refused:
            return None
        except Fault as fault:
            raise EndpointError(f"The server's tokenizer keeps failing: {fault}") from None

    async def on_chat_route(self) -> "RemoteBackend | None":
        if self._route.kind == "chat":
            return self
        if self._chat is None and self._chat_routes:
            try:
                findings = await probe.best_of(self._chat_routes)
            except probe.NoRoute:
                return None
            if findings.step or not self._route.logprobs:
                self._chat = RemoteBackend(findings)
        return self._chat

    async def _in_batches(
        self,
        prompts: Sequence[Prompt],
        send: Callable[[Sequence[Prompt]], Awaitable[Sequence[Result | Failure]]],
    ) -> list[Result | Failure]:
        alike = (list(some) for _, some in groupby(prompts, key=lambda prompt: prompt.stop))
        return await self._each([b for some in alike for b in _chunks(some, self.batch_size)], send)

    async def _each(
        self,
        batches: Sequence[Sequence[Item]],
        send: Callable[[Sequence[Item]], Awaitable[Sequence[Result | Failure]]],
    ) -> list[Result | Failure]:
        if len(batches) == 1:
            return await self._isolate(batches[0], send)
        results = await all_of(self._isolate(batch, send) for batch in batches)
        return [result for some in results for result in some]

    async def _isolate(
        self,
        batch: Sequence[Item],
        send: Callable[[Sequence[Item]], Awaitable[Sequence[Result | Failure]]],
    ) -> list[Result | Failure]:
        """One bad prompt fails its whole array, so halve the array until it stands alone."""
        try:
            return list(await send(batch))
        except Fault as fault:
            if isinstance(fault, Transient):
                await self._require_alive()
            if len(batch) == 1:
                return [Failure(str(fault), too_long=isinstance(fault, TooLong))]
        return await self._each(_chunks(batch, (len(batch) + 1) // 2), send)

    async def _require_alive(self) -> None:
        """Tell a prompt that breaks the server from a server that is broken."""
        async with self._health:
            if not self._down and time.monotonic() - self._transport.answered_at > _ALIVE_SECONDS:
                try:
                    await self._route.generate(
                        [plain("Hello")], Ask(1, logprobs=self._route.logprobs)
                    )
                except Transient as fault:
                    self._down = str(fault)
                except (Refused, BudgetSpent):
                    pass
        if self._down:
            raise EndpointError(
                f"{self._transport.address.base} fails every request: {self._down}\nLook at the "
                "server's log, then run the same command again."
            )


def _chunks(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _endpoint(findings: probe.Findings) -> Endpoint:
    route, step = findings.route, findings.step
    facts = route.server.facts
    endpoint = replace(
        facts, route=route.kind, prefill=route.prefill, adds_bos=route.server.adds_bos
    )
    notes = {
        "thinking": "cannot be switched off" if route.thinks else "",
        "system role": "" if route.system_role else "moved into the user turn",
        "no logprobs": "" if step else findings.why_no_logprobs,
    }
    details = {**facts.details, **{name: note for name, note in notes.items() if note}}
    if step is None:
        return replace(endpoint, details=details)
    # What follows a thought is different each time.
    canary = () if route.thinks else step.top[:_CANARY_TOKENS]
    return replace(
        endpoint,
        logprobs="exact" if route.exact else "top-k",
        top_k=None if route.exact else findings.depth,
        likelihoods=findings.likelihoods,
        canary={spelled(token): value for token, value in reversed(canary)},
        details=details,
    )
