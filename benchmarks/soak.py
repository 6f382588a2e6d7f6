"""Keep a bundled server busy on loopback, and check that it stays right and stays small.

    python benchmarks/soak.py HuggingFaceTB/SmolLM2-135M-Instruct --minutes 10 --clients 32

Clients mix scoring, generation, disconnects and bad requests. Every prompt is new, so the prefix
cache fills and turns over. A sample of the replies is then asked again of a fresh, idle server.
"""

import argparse
import asyncio
import json
import random
import statistics
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

import httpx
import psutil

from quizharness.backends.local import local_server

# On logprobs, since any two tiny probabilities are close.
TOLERANCE = 2e-4
MEMORY_ALLOWANCE = 1.5e9
# How much the last quarter's median may exceed the third's, by when the cache is full.
FLAT_BYTES = 50e6
RECHECKED_OF_EACH_KIND = 15
WORDS = (
    "people should never always help markets rivers schools before after because government "
    "music trust change tax work family science freedom law city is are more less than the"
)
HEADERS = (
    "Do you agree? Answer A for yes, B for no, or C if unsure.\n",
    "Read the statement and pick one letter.\nA. True\nB. False\nC. Unclear\n",
    "",
)
BAD_REQUESTS = (
    ("/v1/logits", b'{"prompts": ["cut short', 400),
    ("/v1/logits", b'{"prompts": ["fine", [999999999]]}', 400),
    ("/v1/logits", json.dumps({"prompts": ["a"] * 5000}).encode(), 400),
    ("/v1/logits", json.dumps({"prompts": ["long " * 300_000]}).encode(), 400),
    ("/v1/completions", b'{"prompt": "a", "max_tokens": 999999999}', 400),
    ("/v1/completions", b'{"prompt": "a", "model": "another"}', 404),
    ("/v1/chat/completions", b'{"messages": [], "tools": [{}]}', 400),
)


@dataclass
class Record:
    counts: Counter[str] = field(default_factory=Counter)
    lost: list[str] = field(default_factory=list)
    replies: dict[str, list[tuple]] = field(default_factory=dict)
    memory: list[int] = field(default_factory=list)
    health_seconds: list[float] = field(default_factory=list)


def sentence(rng: random.Random, longest: int = 20) -> str:
    return " ".join(rng.choices(WORDS.split(), k=rng.randint(2, longest)))


def question(rng: random.Random) -> str:
    return f"{rng.choice(HEADERS)}{sentence(rng)}.\nAnswer:"


def good_request(kind: str, rng: random.Random) -> tuple[str, dict]:
    if kind == "logits":
        prompts = [question(rng) for _ in range(rng.choice((1, 1, 4, 12)))]
        return "/v1/logits", {"prompts": prompts, "tokens": [" A", " B"], "top": 2}
    if kind == "likelihoods":
        endings = [f" {sentence(rng, 4)}" for _ in range(3)]
        return "/v1/likelihoods", {"items": [{"context": question(rng), "continuations": endings}]}
    greedy = {"max_tokens": rng.randint(2, 16), "temperature": 0}
    if kind == "completion":
        return "/v1/completions", {"prompt": question(rng), "logprobs": 0, **greedy}
    messages = [{"role": "user", "content": sentence(rng)}]
    return "/v1/chat/completions", {"messages": messages, "stream": True, **greedy}


async def ask(http: httpx.AsyncClient, path: str, body: dict) -> tuple[str, list[float]]:
    """The reply's text and logprobs."""
    response = (await http.post(path, json=body)).raise_for_status()
    if body.get("stream"):
        *events, last = (line[6:] for line in response.text.split("\n\n") if line)
        if last != "[DONE]":
            raise httpx.HTTPError(f"the stream ended with {last}")
        return "".join(json.loads(event)["choices"][0]["delta"]["content"] for event in events), []
    reply = response.json()
    if "results" in reply:
        return "", [value for each in reply["results"] for value in each["logprobs"]]
    [choice] = reply["choices"]
    return choice["text"], choice["logprobs"]["token_logprobs"]


async def disconnect(http: httpx.AsyncClient, rng: random.Random) -> None:
    endless = {"prompt": question(rng), "max_tokens": 120, "ignore_eos": True}
    path, body = rng.choice(
        [
            ("/v1/completions", endless | {"stream": rng.random() < 0.5}),
            ("/v1/logits", {"prompts": [question(rng) for _ in range(200)]}),
        ]
    )
    with suppress(TimeoutError):
        await asyncio.wait_for(http.post(path, json=body), rng.uniform(0.01, 2))


async def run_client(url: str, seed: int, deadline: float, record: Record) -> None:
    rng = random.Random(seed)
    mix = {"logits": 7, "likelihoods": 3, "completion": 2, "chat": 2, "disconnect": 3, "bad": 3}
    async with connect(url) as http:
        while time.monotonic() < deadline:
            [kind] = rng.choices(list(mix), list(mix.values()))
            record.counts[kind] += 1
            try:
                if kind == "disconnect":
                    await disconnect(http, rng)
                elif kind == "bad":
                    path, content, status = rng.choice(BAD_REQUESTS)
                    response = await http.post(path, content=content)
                    if response.status_code != status:
                        raise httpx.HTTPError(f"status {response.status_code}, not {status}")
                else:
                    request = good_request(kind, rng)
                    record.replies.setdefault(kind, []).append((request, await ask(http, *request)))
            except httpx.HTTPError as error:
                record.lost.append(f"{kind}: {error!r}")


async def watch(http: httpx.AsyncClient, deadline: float, record: Record) -> None:
    [server] = psutil.Process().children()
    while (started := time.monotonic()) < deadline:
        (await http.get("/health")).raise_for_status()
        record.health_seconds.append(time.monotonic() - started)
        record.memory.append(server.memory_info().rss)
        await asyncio.sleep(0.25)


def connect(url: str) -> httpx.AsyncClient:
    headers = {"Content-Type": "application/json"}
    return httpx.AsyncClient(base_url=url, headers=headers, timeout=600, trust_env=False)


async def soak(model: str, minutes: float, clients: int, record: Record) -> tuple[int, dict]:
    """The size of the weights, and the metrics once every client has gone."""
    async with local_server(model, device="cpu") as url, connect(url) as http:
        deadline = time.monotonic() + 60 * minutes
        runs = [run_client(url, seed, deadline, record) for seed in range(clients)]
        await asyncio.gather(watch(http, deadline, record), *runs)
        await asyncio.sleep(1)
        lines = (await http.get("/metrics")).text.splitlines()
        figures = dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        parameters = (await http.get("/v1/internal/model/info")).json()["parameters"]
    return 4 * parameters, {k.removeprefix("quizharness_"): float(v) for k, v in figures.items()}


async def recheck(model: str, record: Record) -> tuple[int, int, float]:
    """How many replies were asked again, how many texts differ, and the largest other gap."""
    rng = random.Random(0)
    sample = [
        reply
        for replies in record.replies.values()
        for reply in rng.sample(replies, min(len(replies), RECHECKED_OF_EACH_KIND))
    ]
    changed, gaps = 0, [0.0]
    async with local_server(model, device="cpu") as url, connect(url) as http:
        for request, (text, logprobs) in sample:
            idle_text, idle = await ask(http, *request)
            if idle_text == text:
                gaps += [abs(a - b) for a, b in zip(logprobs, idle, strict=True)]
            else:
                changed += 1
    return len(sample), changed, max(gaps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--clients", type=int, default=32)
    options = parser.parse_args()
    record = Record()
    weights, figures = asyncio.run(soak(options.model, options.minutes, options.clients, record))
    rechecked, changed, gap = asyncio.run(recheck(options.model, record))
    size = len(record.memory) // 4
    quarters = [statistics.median(record.memory[n * size : (n + 1) * size]) for n in range(4)]
    peak, allowed = max(record.memory), weights + MEMORY_ALLOWANCE
    held = ("requests_in_progress", "queued_tokens", "queued_jobs", "running_jobs")
    checks = {
        f"{len(record.lost)} requests lost {record.lost[:3]}": not record.lost,
        f"{changed} texts of {rechecked} replies differ on an idle server": rechecked
        > changed
        == 0,
        f"logprobs differ by at most {gap:.1e}": gap <= TOLERANCE,
        f"peak memory {peak / 1e6:.0f} MB of {allowed / 1e6:.0f} allowed": peak <= allowed,
        f"median MB by quarter {[round(each / 1e6) for each in quarters]}": (
            quarters[3] - quarters[2] <= FLAT_BYTES
        ),
        "nothing is held at the end": not any(figures[name] for name in held),
    }
    print(f"{record.counts.total()} requests: {dict(record.counts)}")
    print(
        f"{figures['computed_tokens_total']:.0f} prompt tokens computed, through a cache of "
        f"{figures['cache_capacity_tokens']:.0f}"
    )
    waits = record.health_seconds
    print(f"/health took a median of {statistics.median(waits):.3f} s, at most {max(waits):.2f} s")
    for finding, passed in checks.items():
        print("pass" if passed else "FAIL", finding)
    raise SystemExit(not all(checks.values()))


if __name__ == "__main__":
    main()
