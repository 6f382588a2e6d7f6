import random
from collections import Counter

import pytest
import torch

from quizharness_server.engine.sampling import sample
from quizharness_server.jobs import GenerateJob, Prompt, Sampling

LOGITS = torch.tensor([0.2, 0.5, 0.0, 0.3]).log()


@pytest.mark.parametrize(
    ("sampling", "expected"),
    [
        (Sampling(1.0), [0.2, 0.5, 0, 0.3]),
        (Sampling(0.5), [4 / 38, 25 / 38, 0, 9 / 38]),
        (Sampling(1e-300), [0, 1, 0, 0]),
        (Sampling(1.0, top_k=2), [0, 5 / 8, 0, 3 / 8]),
        (Sampling(1.0, top_k=99), [0.2, 0.5, 0, 0.3]),
        (Sampling(1.0, top_p=0.6), [0, 5 / 8, 0, 3 / 8]),
        (Sampling(1.0, top_p=0.0), [0, 1, 0, 0]),
        (Sampling(1.0, logit_bias={1: -100}), [0.4, 0, 0, 0.6]),
    ],
)
def test_draws_follow_the_distribution(sampling, expected):
    rng = random.Random(0)
    counts = Counter(sample(LOGITS, sampling, [], rng) for _ in range(2000))
    assert [counts[token] / 2000 for token in range(4)] == pytest.approx(expected, abs=0.035)
    assert set(counts) == {token for token, share in enumerate(expected) if share}


@pytest.mark.parametrize(
    ("sampling", "expected"),
    [
        # The best token leads the next by log(5/3) = 0.51, and has been written twice.
        (Sampling(presence_penalty=0.3), 1),
        (Sampling(presence_penalty=0.6), 3),
        (Sampling(frequency_penalty=0.3), 3),
        (Sampling(frequency_penalty=0.3, logit_bias={1: 0.2}), 1),
    ],
)
def test_penalties_count_generated_tokens(sampling, expected):
    assert sample(LOGITS, sampling, [1, 1], random.Random()) == expected


def test_a_seed_gives_the_same_text_in_any_batch_and_raw_logprobs(rig):
    tested = rig()

    def job(seed):
        return GenerateJob(Prompt([4, 5]), 12, Sampling(2.0, seed=seed), top=0, ignore_eos=True)

    [alone] = tested.run(tested.steps(job(1)))
    other, same = tested.run(tested.steps(job(2)), tested.steps(job(1)))
    assert [s.token_id for s in same] == [s.token_id for s in alone] != [s.token_id for s in other]
    raw = tested.plain_logprobs([4, 5])[-1, alone[0].token_id]
    assert alone[0].position.logprob == pytest.approx(float(raw), abs=1e-4)
