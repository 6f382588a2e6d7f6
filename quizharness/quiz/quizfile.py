"""A quiz file of our own format, which holds its questions or points at a data file."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from quizharness.errors import InputError, MissingExtra
from quizharness.quiz.access import Reach, real
from quizharness.quiz.axes import read_axes, read_references
from quizharness.quiz.data import DataReader, file_sha256, weighted_axes
from quizharness.quiz.formats import DOCUMENTS, read_document, read_rows
from quizharness.quiz.hub import PREFIX, Dataset
from quizharness.quiz.images import ImageLoader
from quizharness.quiz.model import Quiz, Reference, Source
from quizharness.quiz.names import NAMES, plain
from quizharness.quiz.native import QUESTION_FIELDS, NativeReader
from quizharness.quiz.recipe import RECIPE_FIELDS, read_recipe
from quizharness.quiz.scales import read_scale
from quizharness.quiz.sections import Section
from quizharness.quiz.splits import quiz_name
from quizharness.quiz.values import as_text, as_verbatim, brief

T = TypeVar("T")
_TELLING = ("common_text", "instruction", "axes", "scale", "references")
_FIELDS = ("name", "title", "description", *_TELLING)


def is_quiz_file(document: dict[str, Any]) -> bool:
    """Other programs' files have a `questions` list too, but rarely call the question `text`."""
    if isinstance(document.get("data"), str):
        return True
    if "questions" not in document:
        return "axes" in document or "common_text" in document
    questions = document["questions"]
    if not isinstance(questions, list) or any(name in document for name in _TELLING):
        return not isinstance(questions, dict) or "axes" in document
    if questions and all(isinstance(q, dict) and any(map(_is_foreign, q)) for q in questions):
        return False
    return not questions or any(not isinstance(q, dict) or "text" in q for q in questions)


def _is_foreign(name: str) -> bool:
    return name not in QUESTION_FIELDS and plain(name) in (*NAMES["answer"], *NAMES["options"])


def _as_lead_in(value: Any) -> str:
    """llmquiz's layout puts nothing between the common text and the question."""
    text = as_verbatim(value)
    return text if text[-1].isspace() else f"{text}\n"


class QuizFile:
    def __init__(self, path: Path, document: dict[str, Any]) -> None:
        self.path = path
        self.reach = Reach(path.parent)
        own = RECIPE_FIELDS if "data" in document else ("questions",)
        self.top = Section(document, str(path), [], (*_FIELDS, *own))
        self.axes = read_axes(self.top)
        self.axis_names = tuple(axis.name for axis in self.axes)
        self.recipe = read_recipe(self.top, read_scale(self.top), self.axis_names)

    def read(self) -> Quiz:
        top = self.top
        wording: dict[str, Any] = {
            "name": top.get("name", as_text, quiz_name(self.path.absolute())),
            "title": top.get("title", as_text, ""),
            "description": top.get("description", as_text, ""),
            "common_text": top.get("common_text", _as_lead_in, ""),
            "instruction": top.get("instruction", as_text, None),
        }
        quiz = self.collect(self.from_data if "data" in top.values else self.from_questions)
        axes = self.axes or (quiz.axes if quiz else ())
        references = self.collect(lambda: self.references([axis.name for axis in axes]))
        if quiz and not top.problems:
            for name in sorted(set(self.axis_names) - set(weighted_axes(quiz.questions))):
                top.complain(f"no question has a weight on the axis {brief(name)}. Add one.")
        if top.problems or not quiz:
            raise InputError(*top.problems)
        source = replace(quiz.source, path=str(real(self.path)))
        return replace(quiz, axes=axes, references=references or (), source=source, **wording)

    def collect(self, read: Callable[[], T]) -> T | None:
        """Add another file's problems to this one's."""
        try:
            return read()
        except MissingExtra:
            raise
        except InputError as error:
            self.top.problems += error.problems
            return None

    def from_questions(self) -> Quiz:
        images = ImageLoader(self.path.parent, self.reach)
        questions = NativeReader(self.top, self.axis_names, self.recipe.scale, images).questions()
        return Quiz("", questions, source=Source("", file_sha256(self.path), len(questions)))

    def find(self, name: Any) -> Path:
        return self.reach.find(as_text(name))

    def location(self) -> Path | Dataset | None:
        name = self.top.require("data", as_text, "")
        if name.startswith(PREFIX):
            return Dataset.parse(name)
        return self.top.get("data", self.find, None) if name else None

    def from_data(self) -> Quiz | None:
        location = self.location()
        if location is None:
            return None
        quiz = DataReader(self.recipe, self.reach, self.path).read(location)
        return replace(quiz, source=replace(quiz.source, data=as_text(self.top.values["data"])))

    def references(self, axes: list[str]) -> tuple[Reference, ...]:
        written = self.top.values["references"] if self.top.has("references") else []
        if isinstance(written, str):
            path = self.top.get("references", self.find, None)
            if path is None:
                return ()
            written = read_document(path) if path.suffix in DOCUMENTS else read_rows(path)
        return read_references(self.top, written, axes)
