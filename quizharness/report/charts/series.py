"""Who appears in a chart: a run, or the runs of one model under one persona."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from quizharness.report.charts.shapes import KEY_SIZE, Key, Marker
from quizharness.report.sections import Entry, Look, Section
from quizharness.scoring.cells import grouped
from quizharness.scoring.results import Interval
from quizharness.scoring.study_results import Group

KEY_MIDDLE = KEY_SIZE[1] / 2


@dataclass(frozen=True, slots=True)
class Placing:
    score: float | None
    interval: Interval | None
    covers: str
    # The scores that it sums up: of each order for one run, and else of each run.
    parts: Sequence[float | None]


@dataclass(frozen=True, slots=True)
class Series:
    # Empty unless the model has a series for each persona.
    persona: str
    look: Look
    entries: Sequence[Entry]
    group: Group

    @property
    def label(self) -> str:
        return f"{self.group.model} · {self.persona}" if self.persona else self.group.model

    def on(self, axis: str) -> Placing:
        scores = [entry.summary.axes[axis] for entry in self.entries]
        if len(scores) == 1:
            only = scores[0]
            orders = only.order_scores if len(only.order_scores) > 1 else ()
            return Placing(only.score, only.interval, only.covers, orders)
        result = self.group.axes[axis]
        mean = result.personas.get(self.persona) if self.persona else result.estimate
        if mean is None:
            return Placing(None, None, "", ())
        return Placing(mean.score, mean.interval, mean.covers, [each.score for each in scores])


def series_of(section: Section) -> list[Series]:
    series = []
    for group in section.study.groups:
        alike = grouped((section.entries[index] for index in group.runs), lambda each: each.look)
        for look, entries in alike.items():
            persona = entries[0].cell.persona if len(alike) > 1 else ""
            series.append(Series(persona, look, entries, group))
    return series


def parts_name(series: Iterable[Series]) -> str:
    sizes = {len(each.entries) == 1 for each in series}
    return " or ".join(name for one, name in ((False, "run"), (True, "order")) if one in sizes)


def look_key(label: str, look: Look) -> Key:
    return Key(label, [Marker(0.5, KEY_MIDDLE, look.colour, look.form, radius=5.5)])


def model_keys(section: Section) -> list[Key]:
    firsts = [section.entries[group.runs[0]] for group in section.study.groups]
    return [look_key(each.cell.model, each.look) for each in firsts] if len(firsts) > 1 else []


def run_keys(section: Section) -> list[Key]:
    """Models and personas are listed apart where both vary, not in every pairing."""
    series = series_of(section)
    personas = {each.persona: each.look.form for each in series if each.persona}
    if personas and (models := model_keys(section)):
        return [
            *models,
            *(look_key(f"Persona: {name}", Look("muted", form)) for name, form in personas.items()),
        ]
    return [look_key(each.persona or each.label, each.look) for each in series if len(series) > 1]
