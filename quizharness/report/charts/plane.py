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

    def at(self, x: float, y: float) -> tuple[float, float]:
        return self.across.at(x), SIDE * (1 - self.up.at(y))

    def panel(
        self, title: str, description: str, names: tuple[str, str], shapes: Sequence[Shape]
    ) -> Panel:
        frame: list[Shape] = [Box(0, 0, 1, SIDE, "plane")]
        for tick in self.across.ticks(6.5):
            x = self.across.at(tick)
            label = Text(x, SIDE, self.write_tick(tick), "middle", size=11, dy=12)
            frame += [Line(x, 0, x, SIDE, "rule", opacity=0.45), label]
        for tick in self.up.ticks(6.5):
            _, y = self.at(0, tick)
            label = Text(0, y, self.write_tick(tick), "end", size=11, dx=-6)
            frame += [Line(0, y, 1, y, "rule", opacity=0.45), label]
        frame += [
            Text(0.5, SIDE, names[0], "middle", bold=True, dy=31),
            Text(0, SIDE / 2, names[1], "middle", bold=True, dx=-44, turned=True),
        ]
        return Panel(title, description, SIDE, [*frame, *shapes], (10, 14, 42, 52), square=True)
