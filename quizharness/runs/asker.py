"""Asking whatever a plan needs and the ledger does not have yet."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from quizharness.backends.base import Backend
from quizharness.blocking import all_of
from quizharness.errors import BudgetSpent
from quizharness.prompts.prompt import Continuations, Order, Prompt
from quizharness.quiz.model import Question
from quizharness.readings import Evidence, Failure, Kind, Reading, Replies
from quizharness.runs.keys import gather_run, key_for, text_limit
from quizharness.runs.ledger import Ledger
from quizharness.runs.plan import Plan
from quizharness.scoring.answers import pool
from quizharness.scoring.priors import Priors, estimate_priors

# Told how many readings are settled, and how many there are in all.
Progress = Callable[[int, int], None]

# Questions move in groups, so that an explanation finds its prompt still in the server's cache.
GROUP_SIZE = 64


@dataclass(frozen=True, slots=True)
class _Ask:
    question: Question
    order: Order
    answer_key: str
    kind: Kind
    shots: int
    choice: int | None = None


def answer_tokens(plan: Plan, prompt: Prompt) -> int:
    """A reply that is already opened names its answer at once; others may lead up to it."""
    if prompt.opening:
        return 24
    return 64 if plan.method == "sampling" else 256


class Asker:
    def __init__(
        self, backend: Backend, plan: Plan, ledger: Ledger, progress: Progress | None = None
    ) -> None:
        self._backend = backend
        self._plan = plan
        self._ledger = ledger
        self._progress = progress
        self._priors: Priors | None = None
        self._clock = time.monotonic()
        self._settled = 0
        self._total = sum(map(plan.readings_due, plan.paper.quiz.questions))
        self.stopped: str | None = None

    async def ask_all(self) -> None:
        paper = self._plan.paper
        self._advance(0)
        if paper.prior_ids:
            # Which choice to explain depends on the prior, so its sample is answered first.
            sample = [
                question for question in paper.quiz.questions if question.id in paper.prior_ids
            ]
            await self._answer(sample)
            self._priors = estimate_priors(gather_run(Path(), self._plan.record(), self._ledger))
        questions = paper.quiz.questions
        groups = (questions[i : i + GROUP_SIZE] for i in range(0, len(questions), GROUP_SIZE))
        # Enough groups at once to keep the server busy while one waits for its last reply.
        workers = 2 if self._backend.batch_size >= GROUP_SIZE else 8
        await all_of(self._work(groups) for _ in range(workers))

    async def _work(self, groups: Iterator[Sequence[Question]]) -> None:
        for group in groups:
            if self.stopped:
                return
            await self._answer([q for q in group if q.id not in self._plan.paper.prior_ids])
            await self._comment(group)

    async def _answer(self, questions: Sequence[Question]) -> None:
        plan = self._plan
        answers = [
            _Ask(question, order, key, "answer", len(plan.paper.examples(question)))
            for question in questions
            for order, key in zip(plan.orders(question), plan.keys[question.id], strict=True)
        ]
        await self._fill(
            [replace(a, kind="reasoning") for a in answers if plan.reasons(a.question)]
        )
        ready = []
        for ask in answers:
            if not plan.reasons(ask.question):
                ready.append(ask)
            elif reasoning := self._finished(replace(ask, kind="reasoning")):
                ready.append(replace(ask, shots=reasoning.shots))
        self._advance(len(answers) - len(ready))
        await self._fill(ready)

    async def _comment(self, questions: Sequence[Question]) -> None:
        plan, asks = self._plan, []
        for question in questions:
            keys = plan.keys[question.id]
            order = tuple(range(len(question.options)))
            if plan.asks_freely(question):
                asks.append(_Ask(question, order, keys[0], "free", 0))
            if plan.explains(question):
                readings = [r for key in keys if (r := self._ledger.finished(key))]
                whole = len(readings) == len(keys)
                choice = (
                    pool(question, readings, plan.settings, self._priors).choice if whole else None
                )
                if choice is None:
                    self._advance(1)
                else:
                    asks.append(
                        _Ask(question, order, keys[0], "explanation", readings[0].shots, choice)
                    )
        await self._fill(asks)

    async def _fill(self, asks: Sequence[_Ask]) -> None:
        missing = [ask for ask in asks if not self._finished(ask)]
        self._advance(len(asks) - len(missing))
        # One call takes one kind of request, and neighbours in sorted order share the most text.
        calls: dict[object, list[tuple[_Ask, Prompt | Continuations]]] = {}
        for ask in missing:
            request = self._request(ask)
            if problems := [image.problem for image in ask.question.images if image.problem]:
                self._store([(ask, request, Failure(" ".join(problems)))])
            else:
                calls.setdefault((ask.kind, bool(ask.question.options)), []).append((ask, request))
        size, batches = self._backend.batch_size, []
        for pairs in calls.values():
            pairs.sort(key=lambda pair: _transcript(pair[1]))
            batches += [pairs[i : i + size] for i in range(0, len(pairs), size)]
        await all_of(map(self._send, batches))

    async def _send(self, batch: Sequence[tuple[_Ask, Prompt | Continuations]]) -> None:
        try:
            found = await self._call(batch[0][0], [request for _, request in batch])
        except BudgetSpent as spent:
            # Not raised: replies still on their way are paid for, and must be kept.
            self.stopped = str(spent)
            return
        settled, shorter = [], []
        for (ask, request), evidence in zip(batch, found, strict=True):
            if isinstance(evidence, Failure) and evidence.too_long and ask.shots:
                shorter.append(replace(ask, shots=ask.shots - 1))
            else:
                settled.append((ask, request, evidence))
        self._store(settled)
        await self._fill(shorter)

    async def _call(
        self, like: _Ask, requests: Sequence[Prompt | Continuations]
    ) -> Sequence[Evidence]:
        plan, backend = self._plan, self._backend
        if isinstance(requests[0], Continuations):
            return await backend.score_texts(cast(Sequence[Continuations], requests))
        prompts = cast(Sequence[Prompt], requests)
        if like.kind != "answer":
            return await backend.write(prompts, max_tokens=text_limit(like.kind, plan.settings))
        if like.question.options and plan.method == "logprobs":
            return await backend.read_labels(prompts)
        sampled = like.question.options and plan.method == "sampling"
        return await backend.write(
            prompts,
            max_tokens=answer_tokens(plan, prompts[0]),
            samples=plan.settings.samples if sampled else None,
        )

    def _request(self, ask: _Ask) -> Prompt | Continuations:
        prompter = self._plan.prompter
        if ask.kind == "free":
            return prompter.free(ask.question)
        request = self._plan.first_request(ask.question, ask.order, ask.shots)
        if isinstance(request, Continuations) or ask.kind == "reasoning":
            return request
        if ask.choice is not None:
            return prompter.explain(request, ask.order.index(ask.choice))
        reasoning = self._finished(replace(ask, kind="reasoning"))
        if reasoning and isinstance(reasoning.evidence, Replies):
            return prompter.after_reasoning(request, reasoning.evidence.replies[0])
        return request

    def _store(self, settled: Sequence[tuple[_Ask, Prompt | Continuations, Evidence]]) -> None:
        if not settled:
            return
        before, self._clock = self._clock, time.monotonic()
        readings = [
            Reading(
                key=key_for(ask.kind, ask.answer_key, self._plan.settings),
                question=ask.question.id,
                kind=ask.kind,
                evidence=evidence,
                order=ask.order,
                labels=request.labels if isinstance(request, Prompt) else (),
                prompt=_transcript(request),
                shots=ask.shots,
                choice=ask.choice,
                created=int(time.time()),
                seconds=round((self._clock - before) / len(settled), 6),
            )
            for ask, request, evidence in settled
        ]
        self._ledger.add(readings)
        self._advance(len(readings))

    def _finished(self, ask: _Ask) -> Reading | None:
        key = key_for(ask.kind, ask.answer_key, self._plan.settings)
        return self._ledger.finished(key, ask.choice)

    def _advance(self, readings: int) -> None:
        self._settled += readings
        if self._progress:
            self._progress(self._settled, self._total)


def _transcript(request: Prompt | Continuations) -> str:
    return request.transcript() if isinstance(request, Prompt) else str(request.context)
