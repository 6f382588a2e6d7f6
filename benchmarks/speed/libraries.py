"""Peers that are Python libraries. Each call is meant to have a process to itself."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import torch
import transformers

from benchmarks.speed.trial import Setup, Trial, time_trial
from benchmarks.speed.workloads import Answers, Ask, Workload

Item = TypeVar("Item")
SCORING_BATCH = {"cpu": 8, "mps": 8, "cuda": 32}


def one_at_a_time(setup: Setup, workload: Workload) -> Trial:
    return time_trial(partial(_Transformers(setup).ask, 1, 1), workload, os.getpid())


def batched(setup: Setup, workload: Workload) -> Trial:
    """Left-padded batches for labels, then every continuation in one call of `generate`."""
    ask = partial(_Transformers(setup).ask, _batch_size(setup), len(workload.continued) or 1)
    return time_trial(ask, workload, os.getpid())


def lm_eval(setup: Setup, workload: Workload) -> Trial:
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    peer = _Transformers(setup)
    harness = HFLM(
        peer.model, tokenizer=peer.tokenizer, batch_size=_batch_size(setup), add_bos_token=False
    )

    def ask(work: Workload) -> Answers:
        asks = [*work.labelled, *work.worded]
        pairs = [(ask.text, ending) for ask in asks for ending in ask.endings]
        requests = [Instance("loglikelihood", {}, pair, 0) for pair in pairs]
        found = (logprob for logprob, _ in harness.loglikelihood(requests, disable_tqdm=True))
        return Answers([list(islice(found, len(ask.endings))) for ask in asks])

    return time_trial(ask, workload, os.getpid())


class _Transformers:
    def __init__(self, setup: Setup) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(
            setup.model, padding_side="left"
        )
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        model = transformers.AutoModelForCausalLM.from_pretrained(setup.model, dtype=setup.dtype)
        self.model = model.to(setup.device)
        # Plain greedy decoding that never stops early, whatever the checkpoint suggests.
        self.model.generation_config = transformers.GenerationConfig(
            pad_token_id=self.tokenizer.pad_token_id
        )

    @torch.inference_mode()
    def ask(self, scoring_batch: int, writing_batch: int, workload: Workload) -> Answers:
        answers = Answers()
        for asks in _chunks(workload.labelled, scoring_batch):
            answers.logprobs += self._read_labels(asks)
        for ask in workload.worded:
            answers.logprobs.append([self._likelihood(ask.text, text) for text in ask.endings])
        for prompts in _chunks(workload.continued, writing_batch):
            ids = self.model.generate(**self._encode(prompts), max_new_tokens=workload.new_tokens)
            new_ids = ids[:, -workload.new_tokens :]
            answers.texts += self.tokenizer.batch_decode(new_ids, skip_special_tokens=True)
        return answers

    def _read_labels(self, asks: Sequence[Ask]) -> list[list[float | None]]:
        inputs = self._encode([ask.text for ask in asks])
        positions = (inputs.attention_mask.cumsum(1) - 1).clamp(min=0)
        output = self.model(**inputs, position_ids=positions, logits_to_keep=1, use_cache=False)
        logprobs = output.logits[:, -1].float().log_softmax(-1)
        return [
            row[self._encode(ask.endings).input_ids[:, -1]].tolist()
            for ask, row in zip(asks, logprobs, strict=True)
        ]

    def _likelihood(self, context: str, ending: str) -> float:
        ids = self._encode([context + ending]).input_ids
        scored = ids.shape[1] - self._encode([context]).input_ids.shape[1]
        logits = self.model(ids[:, :-1], logits_to_keep=scored, use_cache=False).logits[0]
        return float(logits.float().log_softmax(-1).gather(1, ids[0, -scored:, None]).sum())

    def _encode(self, texts: Sequence[str]) -> Any:
        options = {"add_special_tokens": False, "padding": True, "return_tensors": "pt"}
        return self.tokenizer(list(texts), **options).to(self.model.device)


def _batch_size(setup: Setup) -> int:
    return SCORING_BATCH[setup.device.partition(":")[0]]


def _chunks(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))
