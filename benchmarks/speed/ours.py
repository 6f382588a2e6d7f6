"""The bundled server, through HTTP, asked in the pattern of `quizharness run`."""

import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx

from benchmarks.speed.trial import Setup, Trial, free_port, post, serving, time_trial
from benchmarks.speed.workloads import Answers, Ask, Workload
from quizharness.runs.asker import GROUP_SIZE

BATCH_SIZE = 64
GROUPS_AT_ONCE = 2
REQUESTS_AT_ONCE = 4


def quizharness(setup: Setup, workload: Workload) -> Trial:
    port = free_port()
    command = [sys.executable, "-m", "quizharness_server", setup.model, "--port", port]
    command += ["--device", setup.device, "--dtype", setup.dtype]
    with serving(command, port, "/health") as (client, pid):
        return time_trial(partial(_ask, client), workload, pid)


def _ask(client: httpx.Client, workload: Workload) -> Answers:
    asks = [*workload.labelled, *workload.worded]
    score = partial(_read_labels if workload.labelled else _score_texts, client)
    found: dict[Ask, list[float | None]] = {}
    with ThreadPoolExecutor(workload.clients or REQUESTS_AT_ONCE) as requests:

        def score_all(batches: Sequence[Sequence[Ask]]) -> None:
            for batch, results in zip(batches, requests.map(score, batches), strict=True):
                found.update(zip(batch, results, strict=True))

        def ask_group(first: int) -> list[str]:
            group = [ask for ask in asks if first <= ask.question < first + GROUP_SIZE]
            group.sort(key=lambda ask: ask.text)
            score_all([group[at : at + BATCH_SIZE] for at in range(0, len(group), BATCH_SIZE)])
            prompts = workload.continued[first : first + GROUP_SIZE]
            return _continue(client, prompts, workload.new_tokens) if prompts else []

        texts = []
        if workload.clients:
            score_all([[ask] for ask in asks])
        else:
            questions = asks[-1].question + 1 if asks else len(workload.continued)
            with ThreadPoolExecutor(GROUPS_AT_ONCE) as groups:
                for written in groups.map(ask_group, range(0, questions, GROUP_SIZE)):
                    texts += written
    return Answers([found[ask] for ask in asks], texts)


def _read_labels(client: httpx.Client, batch: Sequence[Ask]) -> list[list[float | None]]:
    tokens = list(dict.fromkeys(label for ask in batch for label in ask.endings))
    prompts = [ask.text for ask in batch]
    reply = post(
        client, "/v1/logits", prompts=prompts, tokens=tokens, top=5, add_special_tokens=False
    )
    return [
        [result["logprobs"][tokens.index(label)] for label in ask.endings]
        for ask, result in zip(batch, reply["results"], strict=True)
    ]


def _score_texts(client: httpx.Client, batch: Sequence[Ask]) -> list[list[float | None]]:
    items = [{"context": ask.text, "continuations": ask.endings} for ask in batch]
    return [
        result["logprobs"] for result in post(client, "/v1/likelihoods", items=items)["results"]
    ]


def _continue(client: httpx.Client, prompts: Sequence[str], new_tokens: int) -> list[str]:
    settings = {"temperature": 0, "ignore_eos": True, "add_special_tokens": False}
    reply = post(client, "/v1/completions", prompt=prompts, max_tokens=new_tokens, **settings)
    assert reply["usage"]["completion_tokens"] == len(prompts) * new_tokens
    return [choice["text"] for choice in reply["choices"]]
