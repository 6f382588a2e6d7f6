"""Tiny random models, and the yardstick: plain transformers, one prompt and no cache at a time."""

import asyncio
import copy
import random

import pytest
import torch
import transformers

from quizharness_server.engine import start_engine
from quizharness_server.engine.loading import describe
from quizharness_server.jobs import GenerateJob, Prompt, ScoreJob

VOCABULARY = 128
COMMON = {
    "vocab_size": VOCABULARY,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "max_position_embeddings": 512,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}


class Rig:
    """An engine beside an untouched copy of its model."""

    def __init__(self, loaded, plain=None, **options):
        self.plain = plain or copy.deepcopy(loaded.model)
        self.loaded = loaded
        self.engine = start_engine(loaded, **options)

    def prompts(self, seed=0, count=8, longest=24):
        """Random prompts that share prefixes of every length; one repeats, one begins another."""
        rng = random.Random(seed)
        prompts = [[1]]
        for _ in range(count - 2):
            parent = rng.choice(prompts)
            stem = parent[: rng.randint(0, len(parent))][: longest - 2]
            tail = rng.randint(2, longest - len(stem))
            prompts.append(stem + rng.choices(range(3, VOCABULARY), k=tail))
        return [*prompts, prompts[-1], prompts[-2][:-1]]

    @torch.no_grad()
    def plain_logprobs(self, ids):
        ids = torch.tensor([ids], device=self.plain.device)
        return self.plain(input_ids=ids, use_cache=False).logits[0].float().log_softmax(-1).cpu()

    def plain_greedy(self, ids, count):
        ids = list(ids)
        for _ in range(count):
            ids.append(int(self.plain_logprobs(ids)[-1].argmax()))
        return ids[-count:]

    def run(self, *calls):
        async def together():
            return await asyncio.wait_for(asyncio.gather(*calls), 120)

        return asyncio.run(together())

    async def steps(self, job, request="generation"):
        return [step async for step in self.engine.generate(job, request)]

    async def check_scores(self, prompts, tolerance=1e-4):
        """Every second prompt is scored throughout, the others only at their end."""
        candidates = list(range(0, VOCABULARY, 5))
        jobs = [
            ScoreJob(Prompt(ids), (len(ids) - 1) * (index % 2), candidates, top=3)
            for index, ids in enumerate(prompts)
        ]
        for job, scores in zip(jobs, await self.engine.score(jobs, object()), strict=True):
            ids = job.prompt.token_ids
            expected = self.plain_logprobs(ids)
            scored = range(len(ids) - job.scored_tokens, len(ids))
            assert [p.token_id for p in scores.positions] == [ids[at] for at in scored]
            found = [*scores.next_logprobs, *(logprob for _, logprob in scores.next_top)]
            wanted = [*expected[-1, candidates].tolist(), *expected[-1].topk(3).values.tolist()]
            found += [position.logprob for position in scores.positions]
            wanted += [float(expected[at - 1, ids[at]]) for at in scored]
            assert found == pytest.approx(wanted, abs=tolerance)

    async def check_greedy(self, prompts, longest=6):
        """Rows have different limits, so that some leave the batch before others."""
        jobs = [
            GenerateJob(Prompt(ids), longest - index % 3, ignore_eos=True)
            for index, ids in enumerate(prompts)
        ]
        for job, steps in zip(jobs, await asyncio.gather(*map(self.steps, jobs)), strict=True):
            expected = self.plain_greedy(job.prompt.token_ids, job.max_tokens)
            assert [step.token_id for step in steps] == expected
            assert [step.finish for step in steps] == [None] * (len(steps) - 1) + ["length"]


def build_tiny(model_type="llama", **settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(model_type, **_without_none(COMMON | settings))
    model = transformers.AutoModelForCausalLM.from_config(config)
    # Stock initial weights are so small that attention would hardly matter.
    with torch.no_grad():
        for weight in model.parameters():
            weight.add_(torch.randn_like(weight) * 0.2)
    return model.eval()


def _without_none(settings):
    return {name: value for name, value in settings.items() if value is not None}


@pytest.fixture(scope="session")
def tiny():
    return build_tiny


@pytest.fixture
def rig():
    """Call with a model or a LoadedModel; by default a tiny Llama."""
    rigs = []

    def start(model=None, **options):
        model = model or build_tiny()
        is_bare = isinstance(model, torch.nn.Module)
        rigs.append(Rig(describe(model, None, None, "tiny") if is_bare else model, **options))
        return rigs[-1]

    yield start
    for started in rigs:
        started.engine.close()
