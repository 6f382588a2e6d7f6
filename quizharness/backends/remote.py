"""The backend: a probed route, with each prompt's failure kept to itself."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import groupby
from typing import TypeVar

from quizharness.backends.asking import Asker
from quizharness.backends.base import Endpoint, Token
from quizharness.backends.choose import NoRoute, best_of
from quizharness.backends.faults import Denied, Fault, Refused, TooLong
from quizharness.backends.labels import spelled
from quizharness.backends.probe import ASKED, Findings
from quizharness.backends.route import Ask, Route, cost, scoring_cost
from quizharness.blocking import all_of
from quizharness.errors import EndpointError
from quizharness.prompts.prompt import Continuations, Prompt
from quizharness.quiz.model import Question
from quizharness.readings import Failure, Likelihoods, Logprobs, Replies, Usage

log = logging.getLogger("quizharness")

Item = TypeVar("Item")
Result = TypeVar("Result")

_CANARY_TOKENS = 5


class RemoteBackend:
    def __init__(
        self, findings: Findings, chat_routes: Sequence[Route] = (), sample: Question | None = None
    ) -> None:
        self._route = findings.route
        self._server = findings.route.server
        self._transport = findings.route.transport
        self._asker = Asker(findings.route, findings.guard)
        self._chat_routes = chat_routes
        self._sample = sample
        self._chat: RemoteBackend | None = None
        self.endpoint = _endpoint(findings)
        # A budget is checked between requests, so under one they are kept small.
        self.batch_size = self._route.batch_size if self._transport.meter.budget is None else 1

    @property
    def usage(self) -> Usage:
        return self._transport.meter.usage

    async def read_labels(self, prompts: Sequence[Prompt]) -> list[Logprobs | Failure]:
        if not self._route.logprobs:
            raise EndpointError("This server gives no logprobs. Use --method sampling.")
        async with self._turn(cost(prompts, Ask(1))):
            return await self._each(self._batches(prompts), self._asker.read)

    async def write(
        self, prompts: Sequence[Prompt], *, max_tokens: int, samples: int | None = None
    ) -> list[Replies | Failure]:
        async def write(some: Sequence[Prompt]) -> list[Replies]:
            if samples is None:
                return await self._asker.write(some, max_tokens)
            return [await self._asker.sample(some[0], max_tokens, samples)]

        batches = self._batches(prompts) if samples is None else _chunks(prompts, 1)
        async with self._turn(cost(prompts, Ask(max_tokens)) * (samples or 1)):
            return await self._each(batches, write)

    async def score_texts(self, items: Sequence[Continuations]) -> list[Likelihoods | Failure]:
        if not self.endpoint.likelihoods:
            raise EndpointError(
                "This server does not give the logprobs of a prompt's own tokens. Use the bundled "
                "server, vLLM or SGLang."
            )
        size = self.batch_size if self._server.scores_in_batches else 1
        async with self._turn(scoring_cost(items)):
            return await self._each(_chunks(items, size), self._route.score)

    async def tokenize(self, text: str, *, as_prompt: bool = True) -> list[Token] | None:
        sent = self._server.one_bos(text) if as_prompt else text
        try:
            return await self._server.tokenize(sent, special=as_prompt)
        except (Refused, Denied):
            return None
        except Fault as fault:
            raise EndpointError(f"The server's tokenizer keeps failing: {fault}") from None

    async def on_chat_route(self) -> "RemoteBackend | None":
        if self._route.kind == "chat":
            return self
        if self._chat is None and self._chat_routes:
            try:
                findings = await best_of(self._chat_routes, self._sample)
            except NoRoute:
                return None
            if self._route.logprobs and not findings.step:
                log.warning(
                    "This server gives logprobs for raw prompts only. Name the model's family "
                    "with --template to read them."
                )
            self._chat = RemoteBackend(findings)
        return self._chat

    @asynccontextmanager
    async def _turn(self, estimate: int) -> AsyncIterator[None]:
        with self._transport.limiter.one_place():
            async with self._transport.meter.admit(estimate):
                yield

    def _batches(self, prompts: Sequence[Prompt]) -> list[Sequence[Prompt]]:
        """An array has one set of stop strings."""
        alike = (list(some) for _, some in groupby(prompts, key=lambda prompt: prompt.stop))
        return [batch for some in alike for batch in _chunks(some, self.batch_size)]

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
            if len(batch) == 1:
                return [Failure(str(fault), too_long=isinstance(fault, TooLong))]
        return await self._each(_chunks(batch, (len(batch) + 1) // 2), send)


def _chunks(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _endpoint(findings: Findings) -> Endpoint:
    route, step = findings.route, findings.step
    facts = route.server.facts
    endpoint = replace(
        facts, route=route.kind, prefill=route.prefill, adds_bos=route.server.adds_bos
    )
    refuses_temperature = "sampled" in route.negotiator.refusals
    notes = {
        "thinking": "cannot be switched off" if route.thinks else "",
        "system role": "" if route.system_role else "moved into the user turn",
        "temperature": "refused, so the server's own applies" if refuses_temperature else "",
        "no logprobs": "" if step else findings.why_no_logprobs,
    }
    details = {**facts.details, **{name: note for name, note in notes.items() if note}}
    if step is None:
        return replace(endpoint, details=details)
    # What follows a thought is different each time, and a quiz's question may be edited.
    canary = () if route.thinks or findings.asked != ASKED else step.top[:_CANARY_TOKENS]
    return replace(
        endpoint,
        logprobs="exact" if route.exact else "top-k",
        top_k=None if route.exact else findings.depth,
        post_sampling=findings.post_sampling,
        likelihoods=findings.likelihoods,
        canary={spelled(token): value for token, value in reversed(canary)},
        details=details,
    )
