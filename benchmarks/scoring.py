"""How long a summary takes, and whether that grows in step with the readings.

python benchmarks/scoring.py [READINGS]
"""

import math
import random
import sys
import time
from pathlib import Path

from quizharness.backends.base import Endpoint
from quizharness.prompts.orders import orders_for
from quizharness.quiz.model import Axis, Option, Question, Quiz
from quizharness.readings import Logprobs, Reading
from quizharness.runs.record import Record, Run, Wording
from quizharness.scoring.summary import result_json, summarise
from quizharness.settings import Orders, Settings

# The number of options, the orders, and how many labels the server lists.
WORKLOADS: dict[str, tuple[int, Orders, int]] = {
    "4 options, cyclic": (4, "cyclic", 4),
    "4 options, one order": (4, "1", 4),
    "10 options, cyclic, top 5": (10, "cyclic", 5),
}


def invent(count: int, size: int, scheme: Orders, top: int) -> Run:
    rng, labels = random.Random(0), tuple("ABCDEFGHIJ"[:size])
    options = tuple(Option(f"reply{n}", {"x": n}) for n in range(size))
    orders = orders_for(Question("", "", options), scheme)

    def read(id_: str, order: tuple[int, ...]) -> Reading:
        weights = [rng.expovariate(1) for _ in order]
        logs = [math.log(0.9 * weight / sum(weights)) for weight in weights]
        bound = sorted(logs)[-top]
        evidence = Logprobs(tuple(log if log >= bound else None for log in logs), bound)
        return Reading("", id_, "answer", evidence, order, labels)

    ids = [str(n) for n in range(count // len(orders))]
    questions = tuple(Question(id_, f"{id_}?", options, keys=(0,)) for id_ in ids)
    record = Record(
        "invented",
        "logprobs",
        Settings(orders=scheme),
        Endpoint("invented"),
        Wording("", "", "", "", "", None, "", ""),
        Quiz("invented", questions, (Axis("x"),)),
        dict.fromkeys(ids, ("",) * len(orders)),
    )
    return Run(Path(), record, {id_: [read(id_, order) for order in orders] for id_ in ids})


def seconds(run: Run) -> float:
    start = time.process_time()
    result_json(summarise(run))
    return time.process_time() - start


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    for name, workload in WORKLOADS.items():
        small, large = (seconds(invent(size, *workload)) for size in (count // 10, count))
        print(f"{name}: {large:.1f} s for {count:,} readings, {large / small:.1f}x a tenth of them")
