"""Runs sorted by quiz, each with the name, colour and marker that it has everywhere."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from quizharness.quiz.model import Quiz
from quizharness.report.charts.shapes import MARKERS, SERIES
from quizharness.runs.record import Run
from quizharness.scoring.cells import cells_of, grouped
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
    cells = cells_of([run for run, _ in results])
    looks = _Looks(cells)
    groups = grouped(zip(cells, results, strict=True), lambda placed: placed[0].quiz).values()
    quizzes = [group[0][1][0].record.quiz for group in groups]
    titles = _numbered([quiz.title or quiz.name for quiz in quizzes])
    sections = []
    for quiz, title, group in zip(quizzes, titles, groups, strict=True):
        labels = _labels([cell for cell, _ in group])
        entries = [
            Entry(run, summary, cell, label, looks.of(cell))
            for (cell, (run, summary)), label in zip(group, labels, strict=True)
        ]
        study = analyse([each.run for each in entries], [each.summary for each in entries])
        sections.append(Section(quiz, title, entries, study))
    return sections


def _labels(cells: Sequence[Cell]) -> list[str]:
    """Each run named by what sets it apart from the others."""
    names = ("model", "persona", "wording", "labels")
    varied = [name for name in names if len({getattr(cell, name) for cell in cells}) > 1]
    return _numbered(
        [" · ".join(getattr(cell, name) for name in varied or ["model"]) for cell in cells]
    )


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
