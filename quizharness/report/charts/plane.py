"""The frame of a square chart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from quizharness.report.charts.scale import Scale
from quizharness.report.charts.shapes import Box, Line, Panel, Shape, Text

SIDE = 360


@dataclass(frozen=True, slots=True)
class Plane:
    across: Scale
    up: Scale
    write_tick: Callable[[float], str]
    # The part of the panel that it takes, as shares of the panel's side.
    left: float = 0
    top: float = 0
    size: float = 1

    def at(self, x: float, y: float) -> tuple[float, float]:
        across, down = self.across.at(x), 1 - self.up.at(y)
        return self.left + self.size * across, SIDE * (self.top + self.size * down)

    def cross(self, x: float, y: float) -> list[Line]:
        """Dashed lines from edge to edge, through a point."""
        return [
            Line(*self.at(x, self.up.low), *self.at(x, self.up.high), "muted", dashed=True),
            Line(*self.at(self.across.low, y), *self.at(self.across.high, y), "muted", dashed=True),
        ]

    def frame(self, fill: str, most_steps: float) -> list[Shape]:
        left, top = self.at(self.across.low, self.up.high)
        right, bottom = self.at(self.across.high, self.up.low)
        shapes: list[Shape] = [Box(left, top, right, bottom, fill)]
        for tick in self.across.ticks(most_steps):
            x, _ = self.at(tick, 0)
            label = Text(x, bottom, self.write_tick(tick), "middle", size=11, dy=12)
            shapes += [Line(x, top, x, bottom, opacity=0.45), label]
        for tick in self.up.ticks(most_steps):
            _, y = self.at(0, tick)
            label = Text(left, y, self.write_tick(tick), "end", size=11, dx=-6)
            shapes += [Line(left, y, right, y, opacity=0.45), label]
        return shapes

    def panel(
        self, title: str, description: str, names: tuple[str, str], shapes: Sequence[Shape]
    ) -> Panel:
        framed = [
            *self.frame("plane", 6.5),
            Text(0.5, SIDE, names[0], "middle", bold=True, dy=31),
            Text(0, SIDE / 2, names[1], "middle", bold=True, dx=-44, turned=True),
            *shapes,
        ]
        return Panel(title, description, SIDE, framed, (10, 14, 42, 52), square=True)
