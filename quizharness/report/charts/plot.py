"""Shapes as a matplotlib figure, for files. One pixel of the page is one point here."""

from collections.abc import Sequence
from io import BytesIO
from textwrap import wrap
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from quizharness.report.charts.shapes import (
    KEY_SIZE,
    MARKERS,
    PALETTE,
    REGION_EDGE,
    REGION_TINT,
    Box,
    Chart,
    Key,
    Line,
    Marker,
    Panel,
    Region,
    Shape,
    Text,
)
from quizharness.terminal import printable

POINTS_PER_INCH = 72
PANEL_WIDTH = 440
GAP = 24
LINE_HEIGHT = 18
CAPTION_LETTERS = 84
_ALIGN = {"start": "left", "middle": "center", "end": "right"}
_STYLE: dict[Any, object] = {
    # A name with dollar signs is not a formula.
    "text.parse_math": False,
    "text.usetex": False,
    # Journals refuse the default Type 3 fonts.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
}


def render(chart: Chart, subject: str, format: str) -> bytes:
    file = BytesIO()
    with rc_context(_STYLE):
        _lay_out(chart, subject).savefig(
            file, format=format, dpi=200, bbox_inches="tight", pad_inches=0.25, facecolor="white"
        )
    return file.getvalue()


class _Sheet:
    """Shapes stacked from the top down, before the figure's height is known."""

    def __init__(self) -> None:
        self.areas: list[tuple[Sequence[Shape], float, float, float, float]] = []

    def write(self, text: Text, left: float, top: float) -> float:
        """Like the next two, gives the top of whatever follows."""
        self.areas.append(([text], left, top + LINE_HEIGHT / 2, 1, 1))
        return top + LINE_HEIGHT

    def add_key(self, key: Key, top: float) -> float:
        width, height = KEY_SIZE
        self.areas.append((key.shapes, 0, top + (LINE_HEIGHT - height) / 2, width, height))
        return self.write(Text(0, 0, key.label), width + 6, top)

    def add_panel(self, panel: Panel, left: float, top: float) -> float:
        top = self.write(Text(0, 0, panel.title, colour="ink", size=14, bold=True), left, top)
        above, after, below, before = panel.margins
        width = panel.height if panel.square else PANEL_WIDTH - before - after
        self.areas.append((panel.shapes, left + before, top + above, width, panel.height))
        top += above + panel.height + below
        for finding in panel.findings:
            verdict = f"{finding.subject or 'Score'}: {finding.score}, {finding.verdict}"
            top = self.write(Text(0, 0, verdict, colour="ink"), left, top)
        return top + GAP


def _lay_out(chart: Chart, subject: str) -> Figure:
    columns = min(chart.columns, len(chart.panels))
    sheet = _Sheet()
    top = sheet.write(Text(0, 0, chart.title, colour="ink", size=17, bold=True), 0, 0)
    top = sheet.write(Text(0, 0, subject), 0, top + 2)
    top += GAP / 2 if chart.panels[-1].title else -GAP / 2
    for start in range(0, len(chart.panels), columns):
        row = enumerate(chart.panels[start : start + columns])
        top = max(sheet.add_panel(panel, at * (PANEL_WIDTH + GAP), top) for at, panel in row)
    for key in chart.legend:
        top = sheet.add_key(key, top)
    for line in wrap(" ".join(chart.caption), CAPTION_LETTERS * columns):
        top = sheet.write(Text(0, 0, line, size=11), 0, top)

    width, height = columns * (PANEL_WIDTH + GAP) - GAP, top
    figure = Figure(figsize=(width / POINTS_PER_INCH, height / POINTS_PER_INCH))
    for shapes, left, top, across, down in sheet.areas:
        place = (left / width, 1 - (top + down) / height, across / width, down / height)
        axes = figure.add_axes(place, xlim=(0, 1), ylim=(down, 0))
        axes.set_axis_off()
        for layer, shape in enumerate(shapes):
            _draw(axes, shape, layer)
    return figure


def _draw(axes: Axes, shape: Shape, layer: int) -> None:
    colour = PALETTE[shape.colour][0]
    match shape:
        case Line():
            axes.plot(
                [shape.x1, shape.x2],
                [shape.y1, shape.y2],
                color=colour,
                linewidth=shape.width,
                alpha=shape.opacity,
                linestyle=(0, (3, 4)) if shape.dashed else "-",
                solid_capstyle="round",
                clip_on=False,
                zorder=layer,
            )
        case Box():
            box = Rectangle(
                (shape.left, shape.top),
                shape.right - shape.left,
                shape.bottom - shape.top,
                facecolor=to_rgba(colour, shape.opacity),
                linewidth=0,
                clip_on=False,
                zorder=layer,
            )
            axes.add_patch(box)
        case Region():
            axes.fill(
                *zip(*shape.corners, strict=True),
                facecolor=to_rgba(colour, REGION_TINT),
                edgecolor=to_rgba(colour, REGION_EDGE),
                clip_on=False,
                zorder=layer,
            )
        case Marker():
            corners = [(x, -y) for x, y in MARKERS[shape.form]]
            # matplotlib shrinks a marker until its farthest corner fits the size.
            reach = max((abs(value) for corner in corners for value in corner), default=1)
            axes.plot(
                shape.x,
                shape.y,
                marker=[*corners, corners[0]] if corners else "o",
                markersize=2 * shape.radius * reach,
                markerfacecolor="white" if shape.hollow else colour,
                markeredgecolor=colour if shape.hollow else "white",
                markeredgewidth=1.4,
                clip_on=False,
                zorder=layer,
            )
        case Text():
            axes.annotate(
                printable(shape.text),
                (shape.x, shape.y),
                (shape.dx, -shape.dy),
                textcoords="offset points",
                annotation_clip=False,
                color=colour,
                # matplotlib's font is wider than the page's.
                fontsize=0.9 * shape.size,
                fontweight="bold" if shape.bold else "normal",
                horizontalalignment=_ALIGN[shape.anchor],
                verticalalignment="center_baseline",
                rotation=90 if shape.turned else 0,
                rotation_mode="anchor",
                bbox={"color": PALETTE["plane"][0], "pad": 2} if shape.halo else None,
                zorder=layer,
            )
