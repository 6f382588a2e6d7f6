import json
import math
import random
from pathlib import Path

import pytest

from quizharness import InputError, measure_perplexity
from quizharness.perplexity import cut_windows

TEXT = "The café opened at dawn, when the boats came in. " * 3 + "Nobody wrote the prices down."


def test_every_token_but_the_first_is_scored_once_within_its_window():
    draw = random.Random(0)
    for _ in range(300):
        ids, window = list(range(draw.randint(2, 60))), draw.randint(2, 20)
        stride = draw.randint(1, window - 1)
        windows = list(cut_windows(ids, window, stride))
        assert [token for each in windows for token in each.texts[0]] == ids[1:]
        for number, each in enumerate(windows):
            assert [*each.context, *each.texts[0]] == ids[number * stride :][:window]
            assert each.context


@pytest.mark.model
def test_it_matches_plain_transformers(smollm_url, cli):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    ids = AutoTokenizer.from_pretrained(name)(TEXT, return_tensors="pt").input_ids
    count = ids.shape[1] - 1
    Path("text.txt").write_text(TEXT, encoding="utf-8")

    @torch.no_grad()
    def nats(start, end, given):
        labels = ids[:, start:end].clone()
        labels[:, :given] = -100
        return model(ids[:, start:end], labels=labels).loss.item() * (labels.shape[1] - given)

    whole = json.loads(cli("perplexity", "text.txt", "--api", smollm_url, "--json")[1])
    assert whole["scored_tokens"] == count
    assert whole["perplexity"] == pytest.approx(math.exp(nats(0, None, 1) / count), rel=1e-4)
    scored_bytes = len(TEXT.removeprefix("The").encode())
    bits = nats(0, None, 1) / math.log(2)
    assert whole["bits_per_byte"] == pytest.approx(bits / scored_bytes, rel=1e-4)

    assert 36 < count < 47
    disjoint = measure_perplexity("text.txt", api=smollm_url, window=24)
    assert -disjoint.logprob == pytest.approx(nats(0, 24, 1) + nats(23, 47, 1), rel=1e-4)
    sliding = measure_perplexity("text.txt", api=smollm_url, window=24, stride=12)
    expected = nats(0, 24, 1) + nats(12, 36, 12) + nats(24, 48, 12)
    assert -sliding.logprob == pytest.approx(expected, rel=1e-4)


def test_it_resumes_and_refuses_what_it_cannot_measure(fake_endpoint):
    Path("text.txt").write_text(TEXT, encoding="utf-8")
    fake = fake_endpoint("quizharness")
    first = measure_perplexity("text.txt", api=fake.url, window=8)
    log = Path(first.run, "readings.jsonl").read_bytes()
    assert measure_perplexity("text.txt", api=fake.url, window=8) == first
    assert Path(first.run, "readings.jsonl").read_bytes() == log
    with pytest.raises(InputError, match="--stride"):
        measure_perplexity("text.txt", api=fake.url, window=8, stride=9)
    with pytest.raises(InputError, match="--window"):
        measure_perplexity("text.txt", api=fake.url, window=10**7)
    with pytest.raises(InputError, match="prompt logprobs"):
        measure_perplexity("text.txt", api=fake_endpoint("openai").url)
