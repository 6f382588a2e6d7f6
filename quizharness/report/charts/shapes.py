"""The few shapes that charts are made of.

`x` runs from 0 to 1 across a panel, so that a chart fits any screen while its text keeps its size.
`y` runs down from the panel's top, in pixels. A colour is a name in `PALETTE`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

# Each colour on a light and on a dark page. The series follow Okabe and Ito's hues, which
# colour-blind readers can tell apart.
PALETTE = {
    "paper": ("#ffffff", "#191c22"),
    "ink": ("#1b1f27", "#e9ebef"),
    "muted": ("#5f6775", "#9ba3b1"),
    "rule": ("#c9cdd5", "#454b57"),
    "track": ("#eceef2", "#282d36"),
    "plane": ("#f5f6f8", "#20242c"),
    "s0": ("#0b6fbd", "#62b2f5"),
    "s1": ("#d55e00", "#ff9a52"),
    "s2": ("#00916a", "#3fcfa4"),
    "s3": ("#b8558f", "#e795c4"),
    "s4": ("#b08400", "#ecc94b"),
    "s5": ("#5b4bb7", "#a99cf2"),
}
SERIES = ("s0", "s1", "s2", "s3", "s4", "s5")
REGION_TINT, REGION_EDGE = 0.13, 0.6

Outline = tuple[tuple[float, float], ...]

# Corners, for a marker of radius 1. A circle has none.
MARKERS: dict[str, Outline] = {
    "circle": (),
    "square": ((-0.88, -0.88), (0.88, -0.88), (0.88, 0.88), (-0.88, 0.88)),
    "triangle": ((0, -1.25), (1.2, 0.9), (-1.2, 0.9)),
    "diamond": ((0, -1.25), (1.25, 0), (0, 1.25), (-1.25, 0)),
    "wedge": ((0, 1.25), (1.2, -0.9), (-1.2, -0.9)),
}


@dataclass(frozen=True, slots=True)
class Line:
    x1: float
    y1: float
    x2: float
    y2: float
    colour: str = "rule"
    width: float = 1
    opacity: float = 1
    dashed: bool = False


@dataclass(frozen=True, slots=True)
class Box:
    left: float
    top: float
    right: float
    bottom: float
    colour: str
    opacity: float = 1


@dataclass(frozen=True, slots=True)
class Region:
    """Tinted and outlined."""

    corners: Outline
    colour: str


@dataclass(frozen=True, slots=True)
class Marker:
    x: float
    y: float
    colour: str
    form: str = "circle"
    radius: float = 6
    hollow: bool = False
    tooltip: str = ""


@dataclass(frozen=True, slots=True)
class Text:
    """Centred on `y`, then moved by `dx` and `dy` pixels."""

    x: float
    y: float
    text: str
    anchor: Literal["start", "middle", "end"] = "start"
    colour: str = "muted"
    size: float = 12
    bold: bool = False
    dx: float = 0
    dy: float = 0
    # Reads from the bottom up.
    turned: bool = False
    # Hides the lines behind it.
    halo: bool = False


Shape = Line | Box | Region | Marker | Text


@dataclass(frozen=True, slots=True)
class Finding:
    # Whose verdict it is, where that needs saying.
    subject: str
    score: str
    verdict: str
    reason: str


@dataclass(frozen=True, slots=True)
class Panel:
    title: str
    # What it shows, for readers who cannot see it.
    description: str
    height: float
    shapes: Sequence[Shape]
    # Pixels left free for labels: above, right, below and left.
    margins: tuple[int, int, int, int] = (0, 0, 0, 0)
    # As wide as it is high, at any size.
    square: bool = False
    findings: Sequence[Finding] = ()


@dataclass(frozen=True, slots=True)
class Key:
    """One entry of a legend. Its shapes fill a panel of `KEY_SIZE`."""

    label: str
    shapes: Sequence[Shape]


KEY_SIZE = (22, 16)


@dataclass(frozen=True, slots=True)
class Chart:
    title: str
    panels: Sequence[Panel]
    legend: Sequence[Key] = ()
    # Sentences on how to read it.
    caption: Sequence[str] = ()
    columns: int = 1
