"""From whatever names a quiz to a Quiz."""

import gc
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from quizharness.bundled import QUESTIONS
from quizharness.errors import InputError
from quizharness.quiz.access import real
from quizharness.quiz.data import DataReader, file_sha256
from quizharness.quiz.formats import DOCUMENTS, read_values, table_from_values
from quizharness.quiz.hub import PREFIX, Dataset
from quizharness.quiz.llmquiz import is_llmquiz, read_llmquiz
from quizharness.quiz.model import Quiz
from quizharness.quiz.quizfile import QuizFile, is_quiz_file
from quizharness.quiz.recipe import Recipe
from quizharness.quiz.remarks import remarks_on
from quizharness.quiz.sections import Section
from quizharness.quiz.splits import quiz_name

log = logging.getLogger("quizharness")

_MOST_PROBLEMS = 200
_SETTINGS_HINT = (
    "Settings go in a quiz file that points at the data. To start one: "
    "quizharness validate FILE --draft quiz.yaml"
)


def load_quiz(source: str | Path) -> Quiz:
    """Read a file, a folder, a bundled quiz or an `hf:` dataset.

    Raises InputError, whose `problems` list all that is wrong.
    """
    return load_with(source, Recipe())


def bundled_names() -> list[str]:
    return sorted(path.stem for path in QUESTIONS.glob("*.yaml"))


def locate(source: str | Path) -> Path | Dataset:
    name = str(source)
    if name.startswith(PREFIX):
        return Dataset.parse(name)
    path = Path(source).expanduser()
    # A folder called `values` is as likely to hold that quiz's results.
    if name in bundled_names() and not (isinstance(source, Path) and path.exists()):
        if path.exists():
            log.warning("Using the bundled quiz %s. For your own, write ./%s.", name, name)
        return QUESTIONS / f"{name}.yaml"
    if not name or not path.exists():
        raise InputError(
            f"{name}: there is no such file or folder. The bundled quizzes are "
            f"{', '.join(bundled_names())}."
        )
    return path


def load_with(source: str | Path, recipe: Recipe) -> Quiz:
    """As `load_quiz`, reading a data file by the recipe."""
    try:
        location = locate(source)
        with _collector_paused():
            quiz = _read(location, recipe)
    except OSError as error:
        raise InputError(
            f"{error.filename or source}: cannot be read ({error.strerror})."
        ) from None
    except InputError as error:
        if (more := len(error.problems) - _MOST_PROBLEMS) <= 0:
            raise
        shown = error.problems[:_MOST_PROBLEMS]
        raise InputError(*shown, f"There are {more:,} more problems.") from None
    notes = (*quiz.source.notes, *remarks_on(quiz.questions))
    bundled = isinstance(location, Path) and location == QUESTIONS / f"{source}.yaml"
    path = str(source) if bundled else quiz.source.path
    return replace(quiz, source=replace(quiz.source, path=path, notes=notes))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A large file makes millions of objects and no garbage; looking for some takes most time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def _read(location: Path | Dataset, recipe: Recipe) -> Quiz:
    values = None
    if isinstance(location, Path) and location.suffix.lower() in DOCUMENTS and location.is_file():
        values = read_values(location)
        document = values[0][1]
        if len(values) == 1 and isinstance(document, dict):
            if is_llmquiz(document):
                return _llmquiz(location, document)
            if is_quiz_file(document):
                return QuizFile(location, document).read()
    try:
        if values and isinstance(location, Path):
            return DataReader(recipe).file(location, [table_from_values(location, values, recipe)])
        return DataReader(recipe).read(location)
    except InputError as error:
        if any("`" in problem for problem in error.problems):
            raise InputError(*error.problems, _SETTINGS_HINT) from None
        raise


def _llmquiz(path: Path, document: dict[str, Any]) -> Quiz:
    section = Section(document, str(path), [], None)
    quiz = read_llmquiz(section, quiz_name(path.absolute()))
    if section.problems:
        raise InputError(*section.problems)
    source = replace(
        quiz.source,
        path=str(real(path)),
        sha256=file_sha256(path),
        rows=len(quiz.questions),
        notes=("Read as an llmquiz file.",),
    )
    return replace(quiz, source=source)
