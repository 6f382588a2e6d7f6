"""A study as a grid of cells, each of which becomes an ordinary run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from quizharness.backends.base import Connection
from quizharness.files import safe_name
from quizharness.quiz.model import Quiz
from quizharness.runs.plan import Paper
from quizharness.settings import Settings


@dataclass(frozen=True)
class Subject:
    """A model under study, with the settings that it is asked in."""

    name: str
    connection: Connection
    settings: Settings


@dataclass(frozen=True)
class Cell:
    place: dict[str, str]
    paper: Paper

    def folder(self, study_folder: Path) -> Path:
        place = {factor: safe_name(level) for factor, level in self.place.items()}
        variant = "_".join(place[factor] for factor in ("persona", "layout", "labels"))
        return study_folder / place["quiz"] / place["model"] / variant


@dataclass(frozen=True)
class Study:
    name: str
    subjects: tuple[Subject, ...]
    quizzes: tuple[Quiz, ...]
    # System prompts by name; None leaves the template's own.
    personas: Mapping[str, str | None]
    layouts: tuple[str | None, ...]
    labels: tuple[str | None, ...]

    def cells(self, subject: Subject) -> Iterator[Cell]:
        grid = product(self.quizzes, self.personas.items(), self.layouts, self.labels)
        for quiz, (persona, system_prompt), layout, labels in grid:
            wording = {"system_prompt": system_prompt, "layout": layout, "labels": labels}
            place = {
                "model": subject.name,
                "quiz": quiz.name,
                "persona": persona,
                "layout": layout or "default",
                "labels": labels or "default",
            }
            yield Cell(place, Paper.of(quiz, subject.settings.model_copy(update=wording)))
