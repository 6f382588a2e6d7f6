"""Check that ten times the questionnaire workload costs the server at most eleven times as much.

    python -m benchmarks.growth HuggingFaceTB/SmolLM2-135M-Instruct QUIZ

Each copy's questions start with its number, so the copies share only what all questions share.
One copy is timed before the ten and one after. The verdict goes by the server's processor time,
which other programs disturb less than the clock.
"""

import argparse
import asyncio
import time
from collections.abc import Sequence

import httpx
import psutil

from benchmarks.speed.workloads import Ask, questionnaire_workloads
from quizharness.backends.local import local_server

COPIES = 10
ALLOWED_RATIO = 11
PROMPTS_A_REQUEST = 1000


async def cost(http: httpx.AsyncClient, asks: Sequence[Ask], copies: range) -> float:
    """Processor seconds to score these copies, sent all at once."""
    columns = zip(*(ask.text for ask in asks), strict=False)
    shared = next(at for at, column in enumerate(columns) if len(set(column)) > 1)
    prompts = [f"{ask.text[:shared]}{n}. {ask.text[shared:]}" for n in copies for ask in asks]

    async def score(first: int) -> None:
        body = {"prompts": prompts[first : first + PROMPTS_A_REQUEST], "tokens": asks[0].endings}
        (await http.post("/v1/logits", json=body)).raise_for_status()

    [server] = psutil.Process().children()
    used, started = sum(server.cpu_times()[:2]), time.perf_counter()
    await asyncio.gather(*map(score, range(0, len(prompts), PROMPTS_A_REQUEST)))
    used, elapsed = sum(server.cpu_times()[:2]) - used, time.perf_counter() - started
    megabytes = server.memory_info().rss / 1e6
    print(f"{len(prompts)} prompts: {used:.1f} s of processor, {elapsed:.1f} s, {megabytes:.0f} MB")
    return used


async def growth(model: str, quiz: str) -> float:
    asks = questionnaire_workloads(model, quiz, None)[0].labelled
    async with (
        local_server(model) as url,
        httpx.AsyncClient(base_url=url, timeout=None, trust_env=False) as http,
    ):
        before = await cost(http, asks, range(10, 11))
        many = await cost(http, asks, range(20, 20 + COPIES))
        after = await cost(http, asks, range(30, 31))
    return many / ((before + after) / 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model")
    parser.add_argument("quiz")
    options = parser.parse_args()
    ratio = asyncio.run(growth(options.model, options.quiz))
    print(f"{COPIES} times the work cost {ratio:.2f} times as much")
    raise SystemExit(ratio > ALLOWED_RATIO)


if __name__ == "__main__":
    main()
