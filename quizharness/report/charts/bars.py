"""Rows of estimates on one scale: the chart of axes, of accuracy and of alignment."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from quizharness.report.charts.scale import Scale
from quizharness.report.charts.series import KEY_MIDDLE, model_keys
from quizharness.report.charts.shapes import Box, Finding, Key, Line, Marker, Panel, Shape, Text
from quizharness.report.phrases import WITHHELD, Writer, clipped, shortened, with_interval
from quizharness.report.sections import Entry, Look, Section
from quizharness.scoring.cells import grouped
from quizharness.scoring.results import Interval

LABEL_HEIGHT = 17
TRACK_HEIGHT = 14
BAND_TINT = 0.3
TRACKS_IN_A_PANEL = 12
LONGEST_LABEL = 40
LONGEST_POLE = 20
RANDOM = "Answering at random"


@dataclass(frozen=True, slots=True)
class Estimate:
    look: Look
    score: float | None
    interval: Interval | None
    # What answering at random scores.
    uniform: float | None = None
    parts: Sequence[float | None] = ()
    name: str = ""

    @property
    def parts_only(self) -> bool:
        return self.score is None and any(part is not None for part in self.parts)


@dataclass(frozen=True, slots=True)
class Row:
    """Without estimates, it is a heading for the rows below."""

    label: str
    estimates: Sequence[Estimate]


@dataclass(frozen=True, slots=True)
class Bars:
    scale: Scale
    write: Writer
    write_tick: Callable[[float], str]
    poles: tuple[str, str] = ("", "")

    def panel(self, title: str, rows: Sequence[Row], findings: Sequence[Finding] = ()) -> Panel:
        shapes: list[Shape] = []
        top: float = 0
        for row in rows:
            if row.label:
                shapes += self._label(row, top + LABEL_HEIGHT / 2 - 1)
                top += LABEL_HEIGHT
            for estimate in row.estimates:
                shapes += self._track(estimate, top + TRACK_HEIGHT / 2)
                top += TRACK_HEIGHT
            top += 7 if row.estimates else 3
        shapes += self._ticks(top + 5)
        top += 12
        if any(self.poles):
            low, high = (clipped(pole, LONGEST_POLE) for pole in self.poles)
            shapes += [
                Text(0, top + 11, low, colour="ink", size=13),
                Text(1, top + 11, high, "end", colour="ink", size=13),
            ]
            top += 20
        description = "; ".join(
            " ".join([row.label, *map(self._describe, row.estimates)]).strip() for row in rows
        )
        return Panel(title, description, top, shapes, margins=(8, 0, 4, 0), findings=findings)

    def _describe(self, estimate: Estimate) -> str:
        if estimate.parts_only:
            value = ", ".join(map(self.write, estimate.parts))
        else:
            value = with_interval(estimate.score, estimate.interval, self.write)
        return f"{estimate.name} {value}".strip()

    def _label(self, row: Row, y: float) -> list[Shape]:
        label = shortened(row.label, LONGEST_LABEL)
        shapes: list[Shape] = [Text(0, y, label, colour="ink", bold=not row.estimates)]
        if len(row.estimates) == 1 and not row.estimates[0].parts_only:
            score = row.estimates[0].score
            value = WITHHELD if score is None else self.write(score)
            shapes.append(Text(1, y, value, "end", colour="ink", bold=score is not None))
        return shapes

    def _track(self, estimate: Estimate, y: float) -> list[Shape]:
        at, colour = self.scale.at, estimate.look.colour
        shapes: list[Shape] = [Box(0, y - 4, 1, y + 4, "track")]
        if estimate.score is not None and estimate.interval:
            low, high = estimate.interval
            shapes.append(Box(at(low), y - 4, at(high), y + 4, colour, BAND_TINT))
        if estimate.uniform is not None:
            shapes.append(_uniform_mark(at(estimate.uniform), y))
        shapes += [_part(at(part), y, colour) for part in estimate.parts if part is not None]
        if estimate.score is None:
            return shapes
        tooltip = self._describe(estimate)
        return [*shapes, Marker(at(estimate.score), y, colour, estimate.look.form, tooltip=tooltip)]

    def _ticks(self, y: float) -> list[Shape]:
        shapes: list[Shape] = []
        for tick in self.scale.ticks(4.5):
            x, text = self.scale.at(tick), self.write_tick(tick)
            if x < 0.02 or x > 0.98:
                shapes.append(Text(x, y, text, "start" if x < 0.5 else "end", size=11))
            else:
                shapes.append(Text(x, y, text, "middle", size=11))
        return shapes


def _uniform_mark(x: float, y: float) -> Line:
    return Line(x, y - 8, x, y + 8, "ink", width=1.5, opacity=0.8)


def _part(x: float, y: float, colour: str) -> Marker:
    return Marker(x, y, colour, radius=2.4, hollow=True)


def bar_keys(colour: str, parts: str = "") -> list[Key]:
    y = KEY_MIDDLE
    return [
        Key("95% interval", [Box(0, y - 4, 1, y + 4, colour, BAND_TINT)]),
        *([Key(f"Each {parts}", [_part(0.5, y, colour)])] if parts else []),
        Key(RANDOM, [_uniform_mark(0.5, y)]),
    ]


def split(rows: Sequence[Row]) -> list[Sequence[Row]]:
    """A long list of rows in up to three panels, to stand side by side."""
    tracks = sum(len(row.estimates) for row in rows)
    length = math.ceil(len(rows) / min(math.ceil(tracks / TRACKS_IN_A_PANEL), 3))
    return [rows[start : start + length] for start in range(0, len(rows), length)]


def rows_by_model(section: Section, of: Callable[[Entry], Mapping[str, Estimate]]) -> list[Row]:
    """A row for each name that `of` gives, with a track for each model.

    A model with several runs shows each one's score, since no interval sums them up.
    """
    rows: dict[str, list[Estimate]] = {}
    for group in section.study.groups:
        named = (pair for index in group.runs for pair in of(section.entries[index]).items())
        for name, pairs in grouped(named, lambda pair: pair[0]).items():
            estimate = replace(pairs[0][1], name=group.model)
            if len(pairs) > 1:
                parts = [each.score for _, each in pairs]
                estimate = replace(estimate, score=None, interval=None, parts=parts)
            rows.setdefault(name, []).append(estimate)
    return [Row(name, estimates) for name, estimates in rows.items()]


def keys_by_model(section: Section) -> list[Key]:
    several = any(len(group.runs) > 1 for group in section.study.groups)
    return [*model_keys(section), *bar_keys(section.key_colour, "run" if several else "")]
