"""A job in progress, and what the loop asks of whatever runs it. Nothing here imports torch."""

import random
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from quizharness_server.jobs import GenerateJob, JobError, Position, ScoreJob, Scores, Step

Outcome = Scores | Step | JobError


class Task:
    """Scoring and generating are one thing: run `length` tokens, and read from `next_read` on.

    The distribution read at position p is the one for the token at p + 1.
    """

    def __init__(
        self, job: ScoreJob | GenerateJob, request: object, deliver: Callable[[Outcome], None]
    ) -> None:
        self.job = job
        self.request = request
        self.deliver = deliver
        self.token_ids = list(job.prompt.token_ids)
        self.positions: list[Position] = []
        self.next_read = len(self.token_ids) - 1
        self.length = self.final_length = len(self.token_ids)
        self.started = False
        # Also set from the event loop, to cancel.
        self.done = False
        if isinstance(job, GenerateJob):
            self.final_length += job.max_tokens - 1
            self.random = random.Random(job.sampling.seed)
        else:
            self.next_read -= job.scored_tokens
            if job.next_ids is None:
                self.length = self.final_length = len(self.token_ids) - 1

    @property
    def generated_ids(self) -> list[int]:
        return self.token_ids[len(self.job.prompt.token_ids) :]

    def append(self, token_id: int, position: Position | None, eos_ids: frozenset[int]) -> None:
        assert isinstance(self.job, GenerateJob)
        self.token_ids.append(token_id)
        self.next_read, self.length = self.length, self.length + 1
        if token_id in eos_ids and not self.job.ignore_eos:
            self.finish(Step(token_id, position, "stop"))
        elif self.length > self.final_length:
            self.finish(Step(token_id, position, "length"))
        else:
            self.deliver(Step(token_id, position))

    def finish(self, outcome: Outcome) -> None:
        self.done = True
        self.deliver(outcome)


class StepError(Exception):
    """A step failed and changed nothing. Its cause is chained."""

    def __init__(self, tasks: Sequence[Task], tokens: int, divisible: bool) -> None:
        self.tasks = tasks
        self.tokens = tokens
        # Whether a smaller budget would have made a smaller step.
        self.divisible = divisible


class Runner(Protocol):
    computed_tokens: int

    def accepts(self, task: Task) -> bool: ...

    def step(self, tasks: Iterable[Task], budget: int) -> Sequence[Task]:
        """Advance the first of `tasks` by about `budget` tokens in all; return those advanced.

        Also lets go of whatever is held for tasks that are done.
        """
