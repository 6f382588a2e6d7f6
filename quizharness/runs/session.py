"""One quiz put to one backend, from the plan to the finished folder."""

import asyncio
import logging
from dataclasses import replace
from functools import partial
from pathlib import Path

from quizharness.backends.base import Backend
from quizharness.backends.endpoint import describe
from quizharness.files import safe_name
from quizharness.prompts.prompter import NoTemplate
from quizharness.quiz.model import Quiz
from quizharness.runs.asker import Asker, Progress
from quizharness.runs.claim import claim
from quizharness.runs.folder import READINGS, difference, save_record
from quizharness.runs.keys import gather_run
from quizharness.runs.ledger import Ledger
from quizharness.runs.plan import Paper, Plan
from quizharness.runs.record import Record, Run
from quizharness.runs.result import Result, conclude
from quizharness.settings import Settings

log = logging.getLogger("quizharness")


async def prepare(backend: Backend, paper: Paper) -> tuple[Backend, Plan]:
    """Plan the paper, on the chat route if no template is known for the raw one."""
    try:
        return backend, Plan(paper, backend.endpoint)
    except NoTemplate:
        chat = await backend.on_chat_route()
        if chat is None:
            raise
        log.info(f"No template is known for this model, so instead: {describe(chat.endpoint)}")
        return chat, Plan(paper, chat.endpoint)


def usual_folder(outdir: Path, record: Record) -> Path:
    return outdir / safe_name(record.quiz.name) / safe_name(record.model)


async def run_in_folder(
    backend: Backend, plan: Plan, record: Record, wanted: Path, progress: Progress | None = None
) -> Result:
    with claim(wanted, partial(difference, record)) as folder:
        save_record(folder, record)
        ledger = Ledger(folder / READINGS)
        _announce(plan, ledger)
        asker = Asker(backend, plan, ledger, progress)
        await asker.ask_all()
        run = replace(gather_run(folder, record, ledger), stopped=asker.stopped)
        # In a thread, so that a study's other runs go on meanwhile.
        return await asyncio.to_thread(conclude, run)


async def ask_quiz(backend: Backend, quiz: Quiz, settings: Settings) -> Run:
    """A run that is kept in memory only."""
    backend, plan = await prepare(backend, Paper.of(quiz, settings))
    ledger = Ledger()
    await Asker(backend, plan, ledger).ask_all()
    return gather_run(Path(), plan.record(), ledger)


def _announce(plan: Plan, ledger: Ledger) -> None:
    keys = [key for keys in plan.keys.values() for key in keys]
    missing = sum(ledger.finished(key) is None for key in keys)
    if missing < len(keys):
        log.info(f"Resuming: {len(keys) - missing:,} of {len(keys):,} prompts are already read.")
    if missing and plan.method == "sampling" and plan.settings.method is None:
        samples = plan.settings.samples
        log.warning(
            f"This endpoint gives no logprobs, so each prompt is sampled {samples} times: "
            f"{missing * samples:,} replies for {missing:,} prompts, up to {samples} times the "
            "cost. --samples, --orders and --token-budget set how much is spent."
        )
