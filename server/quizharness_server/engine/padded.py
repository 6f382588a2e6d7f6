"""The portable path: ordinary padded batches through the model's own attention and cache."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import torch

from quizharness_server.engine.architecture import agree, probe_ids, rope_switch
from quizharness_server.engine.cohort import Cohort
from quizharness_server.engine.images import ImageCache
from quizharness_server.engine.loading import LoadedModel
from quizharness_server.engine.readout import read_out
from quizharness_server.engine.tasks import StepError, Task
from quizharness_server.jobs import GenerateJob, ScoreJob

# Cohorts decode one after another, and each holds a cache of its own.
MAX_COHORTS = 4


class PaddedRunner:
    def __init__(self, loaded: LoadedModel, max_reads: int, cache_tokens: int) -> None:
        self.computed_tokens = 0
        self._model = loaded.model
        self._eos_ids = loaded.eos_token_ids
        self._images = ImageCache(loaded.model)
        self._max_reads = max_reads
        self._cache_tokens = cache_tokens
        self._rope_switch = rope_switch(loaded.model.config)
        self._cohorts: dict[Cohort, list[Task]] = {}

    def accepts(self, task: Task) -> bool:
        return True

    @torch.inference_mode()
    def step(self, tasks: Iterable[Task], budget: int) -> Sequence[Task]:
        batch = self._choose(tasks, budget)
        try:
            if batch and isinstance(batch[0].job, GenerateJob):
                self._cohorts[Cohort(self._model, self._images, batch[0].job.prompt)] = list(batch)
            elif batch:
                self._score(batch)
        except Exception as error:
            raise _failure(batch) from error
        for cohort, members in list(self._cohorts.items()):
            try:
                self._decode(cohort, members)
            except Exception as error:
                # Its cache is spoilt, so its tasks queue again with the tokens they have.
                del self._cohorts[cohort]
                raise _failure(members) from error
            if all(task.done for task in members):
                del self._cohorts[cohort]
        return batch

    def _choose(self, tasks: Iterable[Task], budget: int) -> list[Task]:
        """The first task that can start, and those after it that can share its batch."""
        running = {task for members in self._cohorts.values() for task in members if not task.done}
        room = self._cache_tokens - sum(task.final_length for task in running)
        batch: list[Task] = []
        longest = 0
        for task in tasks:
            if task in running or (batch and not self._can_share(batch[0], task)):
                continue
            if isinstance(task.job, GenerateJob):
                room -= task.final_length
                if len(self._cohorts) >= MAX_COHORTS or (room < 0 and (running or batch)):
                    continue
            longest = max(longest, task.length)
            rows = len(batch) + 1
            if batch and (rows * longest > budget or rows > self._max_reads):
                break
            task.started = True
            batch.append(task)
            if self._runs_alone(task):
                break
        return batch

    def _runs_alone(self, task: Task) -> bool:
        return task.job.prompt.vision is not None or task.final_length > self._rope_switch

    def _can_share(self, first: Task, task: Task) -> bool:
        if type(task.job) is not type(first.job) or self._runs_alone(task):
            return False
        return isinstance(task.job, ScoreJob) or task.length == first.length or self._can_pad

    def _score(self, batch: Sequence[Task]) -> None:
        """Padding on the right cannot reach earlier tokens, in any causal model."""
        longest = max(task.length for task in batch)
        ids = [task.token_ids[: task.length] + [0] * (longest - task.length) for task in batch]
        wanted = torch.zeros(len(batch), longest, dtype=torch.bool)
        for row, task in enumerate(batch):
            wanted[row, task.next_read : task.length] = True
        real = self._tensor([[1] * task.length + [0] * (longest - task.length) for task in batch])
        inputs = {"input_ids": self._tensor(ids), "attention_mask": real, "use_cache": False}
        readers = iter([task for task in batch for _ in range(task.next_read, task.length)])
        head = self._model.get_output_embeddings()
        # Only rows that are read reach the head, and only so many at once: logits are huge.
        shares: list[torch.Tensor] = []

        def next_share(_: Any, hidden: tuple[torch.Tensor, ...]) -> torch.Tensor:
            if not shares:
                shares.extend(torch.split(hidden[0][wanted], self._max_reads))
            return shares.pop(0)[None]

        with head.register_forward_pre_hook(next_share):
            output = self._images.forward(batch[0].job.prompt, inputs)
            self.computed_tokens += sum(task.length for task in batch)
            while True:
                [logits] = output.logits
                reads = [(next(readers), row) for row in range(len(logits))]
                read_out(logits, reads, self._eos_ids)
                if not shares:
                    return
                # A pass of one token carries the next share through the model's own final scaling.
                output = self._model(input_ids=self._tensor([ids[0][:1]]), use_cache=False)

    def _decode(self, cohort: Cohort, tasks: list[Task]) -> None:
        live = [row for row, task in enumerate(tasks) if not task.done]
        if not live:
            return
        # Past the RoPE switch every position has other frequencies.
        if tasks[0].length == self._rope_switch + 1:
            cohort.cache = None
        if len(live) < len(tasks):
            cohort.keep(live)
            tasks[:] = [tasks[row] for row in live]
        self.computed_tokens += sum(task.length if cohort.cache is None else 1 for task in tasks)
        logits = cohort.advance([task.token_ids for task in tasks], self._can_cache)
        read_out(logits, [(task, row) for row, task in enumerate(tasks)], self._eos_ids)

    @cached_property
    def _can_cache(self) -> bool:
        """A model with a cache of its own kind is run from the start for every token."""
        return self._decodes_rightly(padding=0, cached=True)

    @cached_property
    def _can_pad(self) -> bool:
        """Some recurrent models let left padding into their state; they batch equal lengths."""
        return self._decodes_rightly(padding=5, cached=self._can_cache)

    def _decodes_rightly(self, padding: int, cached: bool) -> bool:
        ids = probe_ids(self._model.config, 16)
        cohort = Cohort(self._model, self._images)
        try:
            found = cohort.advance([ids[5 : 9 + padding], ids[:4]], cached)[1:]
            if cached:
                if cohort.cache is None:
                    return False
                cohort.keep([1])
                found = cohort.advance([ids[:5]], cached)
        except Exception:  # Model code can fail in any way on a cache it does not expect.
            return False
        plain = self._model(input_ids=self._tensor([ids[: 5 if cached else 4]]), use_cache=False)
        return agree(found, plain.logits[:, -1], self._model.dtype)

    def _tensor(self, values: Sequence[Any]) -> torch.Tensor:
        return torch.tensor(values, device=self._model.device)


def _failure(batch: Sequence[Task]) -> StepError:
    return StepError(batch, len(batch) * max(task.length for task in batch), len(batch) > 1)
