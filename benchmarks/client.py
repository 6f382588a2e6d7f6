"""How close a whole run comes to the rate that a slow server allows.

Usage: python -m benchmarks.client [--concurrency 32] [--latency 0.1] [--questions 600]

The server is a bare loopback stub in another process, with a chat route alone, so that every
reading is one request. The ideal rate is concurrency / latency. For comparison, the same number of
requests also goes through a single httpx connection pool, with no work done on the replies.
"""

import argparse
import asyncio
import json
import multiprocessing
import socket
import tempfile
import time
from pathlib import Path

import httpx

import quizharness
from quizharness.backends.base import Connection

TARGET = 0.85
MARK = "Statement"
OPTIONS = ["Red", "Green", "Blue", "Yellow"]
TOP = [
    {"token": token, "logprob": -1.0 - rank} for rank, token in enumerate("ABCDEFGHIJKLMNOPQRST")
]
ANSWER = {
    "choices": [
        {"message": {"content": "A"}, "logprobs": {"content": [TOP[0] | {"top_logprobs": TOP}]}}
    ]
}


async def stub(listener, latency):
    spans = []

    def rate():
        count, seconds = len(spans), spans[-1][1] - spans[0][0]
        spans.clear()
        return count / seconds

    async def answer(target, body):
        if target == b"/v1/chat/completions":
            arrived = time.perf_counter()
            await asyncio.sleep(latency)
            if MARK.encode() in body:
                spans.append((arrived, time.perf_counter()))
            return 200, ANSWER
        if target == b"/v1/models":
            return 200, {"data": [{"id": "stub"}]}
        return (200, rate()) if target == b"/rate" else (404, {})

    async def talk(reader, writer):
        while line := await reader.readline():
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            length = int(head.partition(b"content-length:")[2].partition(b"\r")[0] or 0)
            status, reply = await answer(line.split()[1], await reader.readexactly(length))
            content = json.dumps(reply).encode()
            writer.write(
                b"HTTP/1.1 %d \r\nContent-Length: %d\r\n\r\n" % (status, len(content)) + content
            )

    await (await asyncio.start_server(talk, sock=listener, backlog=1024)).serve_forever()


def serve(listener, latency):
    asyncio.run(stub(listener, latency))


def run_quiz(url, questions, concurrency):
    with tempfile.TemporaryDirectory() as folder:
        quiz = Path(folder, "quiz.jsonl")
        rows = ({"question": f"{MARK} {n}", "choices": OPTIONS} for n in range(questions))
        quiz.write_text("\n".join(map(json.dumps, rows)))
        connection = Connection(api=url, concurrency=concurrency)
        result = quizharness.run(quiz, connection, outdir=folder, explain=False)
    if result.summary.answered != questions:
        raise SystemExit("The run left questions unanswered.")


async def use_one_pool(url, requests, concurrency):
    numbers = iter(range(requests))
    limits = httpx.Limits(max_connections=concurrency, max_keepalive_connections=concurrency)
    async with httpx.AsyncClient(limits=limits, trust_env=False) as client:

        async def work():
            for number in numbers:
                await client.post(f"{url}/v1/chat/completions", json={MARK: number})

        await asyncio.gather(*(work() for _ in range(concurrency)))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--latency", type=float, default=0.1)
    parser.add_argument("--questions", type=int, default=600)
    args = parser.parse_args()
    ideal = args.concurrency / args.latency

    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    multiprocessing.Process(target=serve, args=(listener, args.latency), daemon=True).start()

    def report(name):
        rate = httpx.get(f"{url}/rate", trust_env=False).json()
        print(f"{name:<16}{rate:6.0f} requests/s  {rate / ideal:6.1%} of the ideal {ideal:.0f}")
        return rate / ideal

    run_quiz(url, args.questions, args.concurrency)
    share = report("quizharness run")
    asyncio.run(use_one_pool(url, args.questions * len(OPTIONS), args.concurrency))
    report("one httpx pool")
    if share < TARGET:
        raise SystemExit(f"Below the target of {TARGET:.0%}.")


if __name__ == "__main__":
    main()
