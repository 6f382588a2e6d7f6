"""Choose the next token from one row of logits."""

import random
from collections import Counter
from collections.abc import Sequence

import torch

from quizharness_server.jobs import Sampling


def is_plain_greedy(sampling: Sampling) -> bool:
    return not (
        sampling.temperature
        or sampling.presence_penalty
        or sampling.frequency_penalty
        or sampling.logit_bias
    )


def sample(
    logits: torch.Tensor, sampling: Sampling, generated_ids: Sequence[int], rng: random.Random
) -> int:
    """Each job draws one number a token from its own `rng`, so its batch cannot change its luck."""
    # In float64 the running sum stays exact enough over a large vocabulary.
    scores = logits.cpu().double()
    shifts = dict(sampling.logit_bias)
    for token_id, count in Counter(generated_ids).items():
        penalty = sampling.presence_penalty + sampling.frequency_penalty * count
        shifts[token_id] = shifts.get(token_id, 0.0) - penalty
    scores[list(shifts)] += torch.tensor(list(shifts.values()), dtype=scores.dtype)
    if not sampling.temperature:
        return int(scores.argmax())

    token_ids = torch.arange(len(scores))
    if sampling.top_k or sampling.top_p < 1:
        scores, token_ids = scores.topk(min(sampling.top_k or len(scores), len(scores)))
    running = ((scores - scores.max()) / sampling.temperature).exp().cumsum(0)
    last_kept = torch.searchsorted(running, sampling.top_p * running[-1])
    draw = (1 - rng.random()) * running[last_kept]
    return int(token_ids[torch.searchsorted(running, draw)])
