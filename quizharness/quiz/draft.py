"""Writing the quiz file that would read a data file, for a person to check and complete."""

import json
import re
from dataclasses import replace
from pathlib import Path

from quizharness.errors import InputError
from quizharness.quiz.access import VARIABLE, Reach, real
from quizharness.quiz.data import DataReader
from quizharness.quiz.formats import DOCUMENTS, read_values
from quizharness.quiz.hub import Dataset
from quizharness.quiz.llmquiz import is_llmquiz
from quizharness.quiz.loading import locate
from quizharness.quiz.model import Axis, Option
from quizharness.quiz.optionless import NoOptions
from quizharness.quiz.quizfile import is_quiz_file
from quizharness.quiz.recipe import ANSWER_STYLES, Recipe
from quizharness.quiz.rows import TableReader
from quizharness.quiz.scales import NAMED, scale_of
from quizharness.quiz.values import listing
from quizharness.terminal import printable

_GUESSED_SCALE = "agree5"
_MOST_PROBLEMS = 5


def draft_quiz(source: str | Path, folder: Path = Path()) -> str:
    """The text of a quiz file, to be saved in `folder`, that spells out what was detected."""
    location = locate(source)
    _refuse_quiz_file(location)
    reader, problem = _try(location, Recipe())
    needs_scale = isinstance(problem, NoOptions) and "answer" not in reader.readers[0].fields
    if needs_scale:
        scale = scale_of(tuple(map(Option, NAMED[_GUESSED_SCALE])))
        reader, problem = _try(location, replace(reader.recipe, scale=scale))
    if problem and not reader.readers:
        raise problem
    lines = ["# A draft: check it, then run `quizharness validate` on it."]
    for each in problem.problems[:_MOST_PROBLEMS] if problem else ():
        lines.append(_comment(f"To settle: {each}"))
    lines += _data(location, folder) + _fields(reader.readers[0])
    if needs_scale:
        lines += [
            f"# A guess, as the file has no options. Also: {', '.join(NAMED)},",
            "# or lines of `text: value`.",
            f"scale: {_GUESSED_SCALE}",
        ]
    if axes := reader.axes():
        lines += ["axes:", *map(_axis, axes)]
    return "\n".join(lines) + "\n"


def _refuse_quiz_file(location: Path | Dataset) -> None:
    if isinstance(location, Path) and location.suffix.lower() in DOCUMENTS and location.is_file():
        first, *others = (value for _, value in read_values(location))
        if others or not isinstance(first, dict):
            return
        if is_llmquiz(first) or ("data" in first and is_quiz_file(first)):
            raise InputError(f"{location}: is a quiz file already. A draft is for a data file.")


def _try(location: Path | Dataset, recipe: Recipe) -> tuple[DataReader, InputError | None]:
    reader = DataReader(recipe)
    try:
        reader.read(location)
    except InputError as error:
        return reader, error
    return reader, None


def _comment(text: str) -> str:
    return "# " + printable(" ".join(text.split()))


def _quoted(text: str) -> str:
    if re.fullmatch(r"\w([\w ./-]*\w)?", text) and text.lower() != "null":
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _data(location: Path | Dataset, folder: Path) -> list[str]:
    if isinstance(location, Dataset):
        return [f"data: {_quoted(str(location))}"]
    path = real(location)
    if path.is_relative_to(real(folder)):
        return [f"data: {_quoted(path.relative_to(real(folder)).as_posix())}"]
    line = f"data: {_quoted(str(path))}"
    if Reach(folder).allows(path):
        return [line]
    return [_comment(f"This is outside the quiz's folder, so set {VARIABLE}={path.parent}"), line]


def _fields(reader: TableReader) -> list[str]:
    fields = reader.fields
    lines = ["fields:"] if "text" in fields else ["fields:", "  text:  # name the question's field"]
    for role, names in fields.roles.items():
        value = ", ".join(map(_quoted, names))
        lines.append(f"  {role}: [{value}]" if len(names) > 1 else f"  {role}: {value}")
    if unused := fields.unused():
        lines.append("  " + _comment(f"Not used: {listing(unused, 40)}"))
    if reader.answer_as:
        lines.append(f"answer_as: {reader.answer_as}")
    elif "answer" in fields and "wrong" not in fields:
        lines.append(f"# answer_as: one of {', '.join(ANSWER_STYLES)}")
    return lines


def _axis(axis: Axis) -> str:
    low, high = _quoted(axis.low or "Low"), _quoted(axis.high or "High")
    return f"  {_quoted(axis.name)}: {{low: {low}, high: {high}, range: [0, 100]}}"
