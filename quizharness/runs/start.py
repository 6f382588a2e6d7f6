"""Running a quiz from Python."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from quizharness.backends.base import Backend, Connection, Endpoint
from quizharness.backends.connect import connect
from quizharness.backends.endpoint import describe
from quizharness.blocking import block_on
from quizharness.errors import InputError
from quizharness.quiz import load_quiz
from quizharness.quiz.model import Question, Quiz
from quizharness.runs.asker import Progress
from quizharness.runs.plan import Paper, Plan
from quizharness.runs.preview import Preview, preview
from quizharness.runs.result import Result
from quizharness.runs.session import prepare, run_in_folder, usual_folder
from quizharness.settings import Settings, SettingsByName, read_settings

log = logging.getLogger("quizharness")


def run(
    quiz: str | Path | Quiz,
    model: str | Connection | None = None,
    *,
    api: str | None = None,
    outdir: str | Path = "runs",
    addname: str | None = None,
    progress: Progress | None = None,
    **settings: Unpack[SettingsByName],
) -> Result:
    """Put a quiz to a model, or finish doing so, and score it.

    `quiz` is a path, a bundled quiz's name or a loaded quiz. Without `api`, the bundled server is
    started for `model`. A `Connection` in its place also sets keys, headers and concurrency.
    """
    paper = _paper(quiz, settings)

    async def ask() -> Result:
        async with _planned(connection_to(model, api), paper) as (backend, plan):
            record = plan.record(addname)
            wanted = usual_folder(Path(outdir), record)
            return await run_in_folder(backend, plan, record, wanted, progress)

    return block_on(ask())


def dry_run(
    quiz: str | Path | Quiz,
    model: str | Connection | None = None,
    *,
    api: str | None = None,
    **settings: Unpack[SettingsByName],
) -> Preview:
    """What `run` would send. A model is only probed, and none is needed."""
    paper = _paper(quiz, settings)
    connection = connection_to(model, api)

    async def look() -> Preview:
        if connection.model or connection.api:
            async with _planned(connection, paper) as (backend, plan):
                return await preview(backend, plan)
        return await preview(None, Plan(paper, any_endpoint(paper.settings)))

    return block_on(look())


def any_endpoint(settings: Settings) -> Endpoint:
    """Stands in for a model that can do everything, to plan a run without reaching one."""
    raw = settings.template or settings.method == "likelihood"
    return Endpoint(
        model="any model",
        route="raw" if raw else "chat",
        base_model=bool(raw),
        prefill=True,
        logprobs="exact",
        likelihoods=bool(raw),
    )


def connection_to(model: str | Connection | None, api: str | None) -> Connection:
    connection = model if isinstance(model, Connection) else Connection(model=model)
    return replace(connection, api=api) if api else connection


@asynccontextmanager
async def open_backend(
    connection: Connection, *, images: bool = False, sample: Question | None = None
) -> AsyncIterator[Backend]:
    if not (connection.model or connection.api):
        raise InputError(
            "Say which model to ask: --model HuggingFaceTB/SmolLM2-360M-Instruct loads one, "
            "and --api URL uses a running server."
        )
    async with connect(connection, images=images, sample=sample) as backend:
        log.info(describe(backend.endpoint))
        yield backend


def _paper(quiz: str | Path | Quiz, settings: SettingsByName) -> Paper:
    loaded = quiz if isinstance(quiz, Quiz) else load_quiz(quiz)
    for note in loaded.source.notes:
        log.info(note)
    return Paper.of(loaded, read_settings(settings))


@asynccontextmanager
async def _planned(connection: Connection, paper: Paper) -> AsyncIterator[tuple[Backend, Plan]]:
    first = paper.quiz.questions[0]
    async with open_backend(connection, images=paper.has_images, sample=first) as probed:
        backend, plan = await prepare(probed, paper)
        wording = plan.prompter.wording
        log.info(f"Template: {wording.template} ({wording.reason}). Layout: {wording.layout}.")
        yield backend, plan
