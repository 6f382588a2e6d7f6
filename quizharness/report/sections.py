"""Runs sorted by quiz, each with the name, colour and marker that it has everywhere."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from quizharness.quiz.model import Quiz
from quizharness.report.charts.shapes import MARKERS, SERIES
from quizharness.runs.record import Run
from quizharness.scoring.cells import FACTORS
from quizharness.scoring.results import Summary
from quizharness.scoring.study import analyse
from quizharness.scoring.study_results import Cell, StudySummary

Results = Sequence[tuple[Run, Summary]]


@dataclass(frozen=True, slots=True)
class Look:
    colour: str
    form: str


@dataclass(frozen=True, slots=True)
class Entry:
    run: Run
    summary: Summary
    cell: Cell
    label: str
    look: Look


@dataclass(frozen=True, slots=True)
class Section:
    """The runs that were asked the same questions, and so can share a chart."""

    quiz: Quiz
    title: str
    entries: Sequence[Entry]
    study: StudySummary

    @property
    def only(self) -> Entry | None:
        return self.entries[0] if len(self.entries) == 1 else None

    @property
    def key_colour(self) -> str:
        """For the entries of a legend that apply to every run."""
        colours = {entry.look.colour for entry in self.entries}
        return colours.pop() if len(colours) == 1 else "muted"


def sections_of(results: Results) -> list[Section]:
    groups: list[list[tuple[Run, Summary]]] = []
    for result in results:
        alike = (group for group in groups if _same_quiz(group[0][0], result[0]))
        if group := next(alike, None):
            group.append(result)
        else:
            groups.append([result])
    studies = [analyse([run for run, _ in group], [each for _, each in group]) for group in groups]
    cells = [cell for study in studies for cell in study.cells]
    quizzes = [group[0][0].record.quiz for group in groups]
    titles = _numbered([quiz.title or quiz.name for quiz in quizzes])
    looks = _Looks(cells)
    return [
        Section(
            quiz,
            title,
            [
                Entry(run, summary, cell, label, looks.of(cell))
                for (run, summary), cell, label in zip(
                    group, study.cells, run_labels(study.cells), strict=True
                )
            ],
            study,
        )
        for quiz, title, group, study in zip(quizzes, titles, groups, studies, strict=True)
    ]


def run_labels(cells: Sequence[Cell]) -> list[str]:
    """Each run named by what sets it apart from the others."""
    varied = [
        name for name in ("model", *FACTORS) if len({getattr(cell, name) for cell in cells}) > 1
    ]
    return _numbered(
        [" · ".join(getattr(cell, name) for name in varied or ["model"]) for cell in cells]
    )


def _same_quiz(first: Run, second: Run) -> bool:
    one, other = first.record.quiz, second.record.quiz
    return (one.name, one.axes, one.questions) == (other.name, other.axes, other.questions)


def _numbered(names: Sequence[str]) -> list[str]:
    counts, seen = Counter(names), Counter[str]()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(f"{name} ({seen[name]})" if counts[name] > 1 else name)
    return distinct


class _Looks:
    """Colour tells models apart, and form personas. Where only one of them varies, both do."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        self._models = list(dict.fromkeys(cell.model for cell in cells))
        personas = list(dict.fromkeys(cell.persona for cell in cells))
        self._personas = personas if 1 < len(personas) <= len(MARKERS) else []

    def of(self, cell: Cell) -> Look:
        model = self._models.index(cell.model)
        form = self._personas.index(cell.persona) if self._personas else model
        colour = model if len(self._models) > 1 else form
        return Look(SERIES[colour % len(SERIES)], list(MARKERS)[form % len(MARKERS)])
