"""Who appears in a chart: a run, or the runs of one model under one persona."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from quizharness.report.charts.shapes import KEY_SIZE, Key, Marker
from quizharness.report.sections import Entry, Look, Section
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
    label: str
    look: Look
    entries: Sequence[Entry]
    group: Group

    def on(self, axis: str) -> Placing:
        scores = [entry.summary.axes[axis] for entry in self.entries]
        if len(scores) == 1:
            only = scores[0]
            orders = only.order_scores if len(only.order_scores) > 1 else ()
            return Placing(only.score, only.interval, only.covers, orders)
        result = self.group.axes[axis]
        whole = len(self.entries) == len(self.group.runs)
        mean = result.estimate if whole else result.personas[self.entries[0].cell.persona]
        return Placing(mean.score, mean.interval, mean.covers, [each.score for each in scores])


def series_of(section: Section) -> list[Series]:
    series = []
    for group in section.study.groups:
        alike: dict[Look, list[Entry]] = {}
        for index in group.runs:
            alike.setdefault(section.entries[index].look, []).append(section.entries[index])
        for look, entries in alike.items():
            names = [group.model] if len(section.study.groups) > 1 or len(alike) == 1 else []
            names += [entries[0].cell.persona] if len(alike) > 1 else []
            series.append(Series(" · ".join(names), look, entries, group))
    return series


def parts_name(series: Iterable[Series]) -> str:
    sizes = {len(each.entries) == 1 for each in series}
    return " or ".join(name for one, name in ((False, "run"), (True, "order")) if one in sizes)


def look_key(label: str, look: Look) -> Key:
    return Key(label, [Marker(0.5, KEY_MIDDLE, look.colour, look.form, radius=5.5)])


def run_keys(section: Section) -> list[Key]:
    """The legend of a chart that does not name its runs."""
    return [] if section.only else [look_key(each.label, each.look) for each in series_of(section)]
