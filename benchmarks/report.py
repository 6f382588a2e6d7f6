"""How long a large report takes to build, and to become usable in Chromium.

    python -m benchmarks.report [QUIZ] [--questions 14000] [--shots 5]

The quiz's questions are repeated, each copy with its words in another order, until there are
enough. Prompts are the real ones. Readings are drawn at random, since no model is being timed.
"""

import argparse
import math
import random
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from time import perf_counter

from playwright.sync_api import expect, sync_playwright

from quizharness import Settings, load_quiz
from quizharness.backends.base import Endpoint
from quizharness.prompts.orders import orders_for
from quizharness.prompts.prompter import Prompter
from quizharness.quiz.model import Quiz
from quizharness.readings import Logprobs, Reading, Replies, Reply
from quizharness.report.page import build_report
from quizharness.runs.folder import READINGS, REPORT, save_record
from quizharness.runs.keys import key_for
from quizharness.runs.ledger import Ledger
from quizharness.runs.record import Record, Run
from quizharness.scoring.answers import pool
from quizharness.scoring.summary import summarise

EXPLANATION_WORDS = 60


def enlarged(quiz: Quiz, size: int, chance: random.Random) -> Quiz:
    def shuffled(text: str) -> str:
        words = text.split()
        return " ".join(chance.sample(words, len(words)))

    questions = tuple(
        replace(
            question,
            id=f"q{number}",
            text=shuffled(question.text),
            options=tuple(replace(each, text=shuffled(each.text)) for each in question.options),
        )
        for number, question in enumerate(islice(cycle(quiz.questions), size))
    )
    return replace(quiz, questions=questions)


def random_run(quiz: Quiz, shots: int, chance: random.Random) -> Run:
    settings = Settings(template="chatml", shots=shots)
    endpoint = Endpoint("random", route="raw", prefill=True, logprobs="exact")
    prompter = Prompter(quiz, settings, endpoint)
    words = " ".join(question.text for question in quiz.questions[:200]).split()
    examples, readings, plan = {}, {}, {}
    for at, question in enumerate(quiz.questions):
        own = examples.setdefault(question.subject, quiz.questions[at + 1 : at + 1 + shots])
        answers = []
        for order in orders_for(question, "cyclic"):
            prompt = prompter.ask(question, order, own)
            weights = [chance.expovariate(1) + 1e-6 for _ in order]
            evidence = Logprobs(tuple(math.log(0.98 * each / sum(weights)) for each in weights))
            key, text = f"{question.id}{order}", prompt.transcript()
            answers.append(
                Reading(key, question.id, "answer", evidence, order, prompt.labels, text)
            )
        reply = Reply(" ".join(chance.choices(words, k=EXPLANATION_WORDS)))
        key = key_for("explanation", answers[0].key, settings)
        choice = pool(question, answers, settings).choice
        explanation = Reading(key, question.id, "explanation", Replies((reply,)), choice=choice)
        readings[question.id] = [*answers, explanation]
        plan[question.id] = tuple(each.key for each in answers)
    record = Record("random", "logprobs", settings, endpoint, prompter.wording, quiz, plan)
    return Run(Path("random"), record, readings)


def time_command(run: Run, folder: Path) -> float:
    save_record(folder, run.record)
    ledger = Ledger(folder / READINGS)
    for readings in run.readings.values():
        ledger.add(readings)
    start = perf_counter()
    subprocess.check_output([sys.executable, "-m", "quizharness", "report", folder])
    return perf_counter() - start


def time_browser(file: Path, last: str) -> dict[str, float]:
    times = {}
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = perf_counter()
        page.goto(file.as_uri())
        expect(page.locator(".question").first).to_be_visible()
        times["load"], start = perf_counter() - start, perf_counter()
        page.get_by_label("Search").fill(last)
        expect(page.locator(".question .id").first).to_have_text(last)
        times["first search"], start = perf_counter() - start, perf_counter()
        page.locator(".question summary").first.click()
        page.get_by_text("Exact prompt").click()
        expect(page.locator("pre")).to_be_visible()
        times["open a prompt"] = perf_counter() - start
    return times


def import_seconds() -> float:
    """What the report adds to a process that has scored a run."""
    program = (
        "import time, quizharness.scoring.summary; start = time.perf_counter(); "
        "import quizharness.report.page; print(time.perf_counter() - start)"
    )
    return float(subprocess.check_output([sys.executable, "-c", program]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("quiz", nargs="?", default="knowledge")
    parser.add_argument("--questions", type=int, default=14_000)
    parser.add_argument("--shots", type=int, default=5)
    arguments = parser.parse_args()

    chance = random.Random(0)
    quiz = enlarged(load_quiz(arguments.quiz), arguments.questions, chance)
    run = random_run(quiz, arguments.shots, chance)
    times = {"import": import_seconds()}
    start = perf_counter()
    summary = summarise(run)
    times["score"], start = perf_counter() - start, perf_counter()
    html = build_report([(run, summary)]).encode()
    times["build"] = perf_counter() - start
    with tempfile.TemporaryDirectory() as folder:
        times["`quizharness report`, from the folder"] = time_command(run, Path(folder))
        times |= time_browser(Path(folder, REPORT), quiz.questions[-1].id)

    prompts = sum(len(each.prompt.encode()) for own in run.readings.values() for each in own)
    print(f"{summary.questions:,} questions, with {prompts / 1e6:.1f} MB of prompts")
    print(f"report: {len(html) / 1e6:.2f} MB, {len(html) / prompts:.0%} of the prompts' size")
    for name, seconds in times.items():
        print(f"{name}: {seconds:.2f} s")


if __name__ == "__main__":
    main()
