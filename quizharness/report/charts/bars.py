"""Rows of estimates on one scale: the chart of axes, of accuracy and of alignment."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from quizharness.report.charts.scale import Scale
from quizharness.report.charts.series import KEY_MIDDLE
from quizharness.report.charts.shapes import Box, Finding, Key, Line, Marker, Panel, Shape, Text
from quizharness.report.phrases import WITHHELD, Writer, clipped, span, with_interval
from quizharness.report.sections import Look
from quizharness.scoring.results import Interval

LABEL_HEIGHT = 17
TRACK_HEIGHT = 14
BAND_TINT = 0.3
TRACKS_IN_A_PANEL = 10
LONGEST_LABEL = 40
LONGEST_POLE = 20


@dataclass(frozen=True, slots=True)
class Estimate:
    look: Look
    score: float | None
    interval: Interval | None
    # What answering at random scores.
    uniform: float | None = None
    parts: Sequence[float | None] = ()
    name: str = ""


@dataclass(frozen=True, slots=True)
class Row:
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
            top += 7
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
            f"{row.label} {each.name} {with_interval(each.score, each.interval, self.write)}"
            for row in rows
            for each in row.estimates
        )
        return Panel(title, description, top, shapes, margins=(8, 0, 4, 0), findings=findings)

    def _label(self, row: Row, y: float) -> list[Shape]:
        shapes: list[Shape] = [Text(0, y, clipped(row.label, LONGEST_LABEL), colour="ink")]
        if len(row.estimates) == 1:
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
        if estimate.score is None:
            return shapes
        shapes += [_part(at(part), y, colour) for part in estimate.parts if part is not None]
        tooltip = f"{estimate.name} {self.write(estimate.score)}".strip()
        if estimate.interval:
            tooltip += f", 95% interval {span(estimate.interval, self.write)}"
        return [*shapes, Marker(at(estimate.score), y, colour, estimate.look.form, tooltip=tooltip)]

    def _ticks(self, y: float) -> list[Shape]:
        shapes: list[Shape] = []
        for tick in self.scale.ticks():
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
        Key("Answering at random", [_uniform_mark(0.5, y)]),
    ]


def split(rows: Sequence[Row]) -> list[Sequence[Row]]:
    """A long list of rows in up to three panels, to stand side by side."""
    tracks = sum(len(row.estimates) for row in rows)
    length = math.ceil(len(rows) / min(math.ceil(tracks / TRACKS_IN_A_PANEL), 3))
    return [rows[start : start + length] for start in range(0, len(rows), length)]
