"""The portable path: ordinary padded batches through the model's own attention and cache."""

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch

from quizharness_server.engine.architecture import agree, probe_ids, rope_switch
from quizharness_server.engine.images import ImageCache
from quizharness_server.engine.loading import LoadedModel
from quizharness_server.engine.readout import read_out
from quizharness_server.engine.tasks import StepError, Task
from quizharness_server.jobs import GenerateJob

# Cohorts decode one after another, and each holds a cache of its own.
MAX_COHORTS = 4


@dataclass
class Cohort:
    """Generations that began together, left-padded. Rows leave it, but none can join."""

    tasks: list[Task]
    cache: Any = None
    mask: torch.Tensor | None = None
    # Models with multimodal RoPE keep this on the model between calls.
    rope_deltas: torch.Tensor | None = None


class PaddedRunner:
    def __init__(self, loaded: LoadedModel, images: ImageCache, max_reads: int, cache_tokens: int):
        self.computed_tokens = 0
        self._model = loaded.model
        self._eos_ids = loaded.eos_token_ids
        self._images = images
        self._max_reads = max_reads
        self._cache_tokens = cache_tokens
        self._rope_switch = rope_switch(loaded.model.config)
        self._accepted = inspect.signature(loaded.model.forward).parameters
        self._cohorts: list[Cohort] = []

    def accepts(self, task: Task) -> bool:
        return True

    @torch.inference_mode()
    def step(self, tasks: Iterable[Task], budget: int) -> Sequence[Task]:
        batch = self._choose(tasks, budget)
        try:
            if batch and isinstance(batch[0].job, GenerateJob):
                self._cohorts.append(Cohort(batch))
            elif batch:
                self._score(batch)
        except Exception as error:
            raise _failure(batch) from error
        for cohort in list(self._cohorts):
            try:
                self._decode(cohort)
            except Exception as error:
                # Its cache is spoilt, so its tasks queue again with the tokens they have.
                self._cohorts.remove(cohort)
                raise _failure(cohort.tasks) from error
        self._cohorts = [c for c in self._cohorts if not all(task.done for task in c.tasks)]
        return batch

    def _choose(self, tasks: Iterable[Task], budget: int) -> list[Task]:
        """The first task that can start, and those after it that can share its batch."""
        running = {task for cohort in self._cohorts for task in cohort.tasks if not task.done}
        room = self._cache_tokens - sum(task.final_length for task in running)
        batch: list[Task] = []
        longest = reads = 0
        for task in tasks:
            if task in running or (batch and not self._can_share(batch[0], task)):
                continue
            if isinstance(task.job, GenerateJob):
                room -= task.final_length
                if len(self._cohorts) >= MAX_COHORTS or (room < 0 and (running or batch)):
                    continue
            longest = max(longest, task.length)
            reads = max(reads, task.length - task.next_read)
            rows = len(batch) + 1
            if batch and (rows * longest > budget or rows * reads > self._max_reads):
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
        needs_left_padding = isinstance(task.job, GenerateJob) and task.length != first.length
        return not needs_left_padding or self._ignores_left_padding

    def _score(self, batch: Sequence[Task]) -> None:
        """Padding on the right cannot reach earlier tokens, in any causal model."""
        longest = max(task.length for task in batch)
        ids = [task.token_ids[: task.length] + [0] * (longest - task.length) for task in batch]
        wanted = torch.zeros(len(batch), longest, dtype=torch.bool)
        for row, task in enumerate(batch):
            wanted[row, task.next_read : task.length] = True
        inputs = {"input_ids": self._tensor(ids), "use_cache": False}
        inputs["attention_mask"] = torch.ones_like(self._tensor(ids))
        if "logits_to_keep" in self._accepted:
            columns = wanted.any(0)
            inputs["logits_to_keep"] = columns.nonzero()[:, 0].to(self._model.device)
            wanted = wanted[:, columns]
        logits = self._images.forward(batch[0].job.prompt, inputs).logits
        readers = [task for task in batch for _ in range(task.next_read, task.length)]
        self.computed_tokens += sum(task.length for task in batch)
        read_out(logits[wanted], [(task, row) for row, task in enumerate(readers)], self._eos_ids)

    def _decode(self, cohort: Cohort) -> None:
        live = [row for row, task in enumerate(cohort.tasks) if not task.done]
        if not live:
            return
        if cohort.mask is not None and len(live) < len(cohort.tasks):
            cohort.cache.reorder_cache(self._tensor(live))
            cohort.mask = cohort.mask[live]
        cohort.tasks = [cohort.tasks[row] for row in live]
        if cohort.tasks[0].length == self._rope_switch + 1:
            cohort.mask = None  # From here on, every position has other frequencies.
        logits = self._advance(cohort, [task.token_ids for task in cohort.tasks])
        read_out(logits, [(task, row) for row, task in enumerate(cohort.tasks)], self._eos_ids)

    def _advance(self, cohort: Cohort, sequences: Sequence[list[int]]) -> torch.Tensor:
        """Logits after each of `sequences`, whose last tokens alone are new if there is a cache."""
        prompt = cohort.tasks[0].job.prompt if cohort.tasks else None
        has_images = prompt is not None and prompt.vision is not None
        inputs: dict[str, Any] = {"use_cache": True}
        if cohort.mask is None:
            longest = max(map(len, sequences))
            ids = [[0] * (longest - len(tokens)) + tokens for tokens in sequences]
            mask = self._tensor([[0] * (longest - len(s)) + [1] * len(s) for s in sequences])
            self.computed_tokens += sum(map(len, sequences))
        else:
            ids = [tokens[-1:] for tokens in sequences]
            mask = torch.nn.functional.pad(cohort.mask, (0, 1), value=1)
            inputs["cache"], prompt = cohort.cache, None
            self.computed_tokens += len(sequences)
        inputs |= {"input_ids": self._tensor(ids), "attention_mask": mask}
        if "position_ids" in self._accepted and not has_images:
            inputs["position_ids"] = (mask.cumsum(1) - 1).clamp(min=0)[:, -len(ids[0]) :]
        if "logits_to_keep" in self._accepted:
            inputs["logits_to_keep"] = 1
        body = self._model.base_model
        if hasattr(body, "rope_deltas"):
            body.rope_deltas = cohort.rope_deltas
        output = self._images.forward(prompt, inputs)
        cohort.rope_deltas = getattr(body, "rope_deltas", None)
        cohort.cache = output.get("cache")
        # A model with no cache of the usual kind is run from the start for every token.
        cohort.mask = mask if hasattr(cohort.cache, "reorder_cache") else None
        logits: torch.Tensor = output.logits[:, -1]
        return logits

    @cached_property
    def _ignores_left_padding(self) -> bool:
        """Some recurrent models let padding into their state; they batch only equal lengths."""
        ids = probe_ids(self._model.config, 12)
        padded, alone = Cohort([]), Cohort([])
        try:
            self._advance(padded, [ids[:3], ids[:-1]])
            found = self._advance(padded, [ids[:4], ids])[:1]
            return agree(found, self._advance(alone, [ids[:4]]), self._model.dtype)
        except Exception:
            return False

    def _tensor(self, values: Sequence[Any]) -> torch.Tensor:
        return torch.tensor(values, device=self._model.device)


def _failure(batch: Sequence[Task]) -> StepError:
    return StepError(batch, len(batch) * max(task.length for task in batch), len(batch) > 1)
