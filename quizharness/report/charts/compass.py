"""Two axes as a plane, with a region of uncertainty around each score."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from quizharness.quiz.model import Axis
from quizharness.report import phrases
from quizharness.report.charts.axes import findings_on
from quizharness.report.charts.plane import SIDE, Plane
from quizharness.report.charts.scale import Scale
from quizharness.report.charts.series import KEY_MIDDLE, Series, parts_name, run_keys, series_of
from quizharness.report.charts.shapes import Chart, Key, Line, Marker, Region, Shape, Text
from quizharness.report.phrases import axis_title, clipped
from quizharness.report.sections import Section
from quizharness.scoring.people import partial_sums

Point = tuple[float, float]

ELLIPSE_CORNERS = 64
# Marks within this share of the plane get a closer view: a panel for several scores, and an
# inset for one.
CROWDED, TINY = 0.4, 0.08
# Any closer, and the view would show differences that the printed scores round away.
CLOSEST = 0.004
CLOSER = "Closer view"
NAMED_REFERENCES = 12


@dataclass(frozen=True, slots=True)
class _Spot:
    series: Series
    centre: Point
    region: Sequence[Point]
    # By the name of the run or the order.
    parts: Mapping[str, Point]
    description: str


def compass_chart(section: Section) -> Chart:
    across, up = section.quiz.axes
    x, y = (section.entries[0].summary.axes[axis.name] for axis in (across, up))
    series, uniform = series_of(section), (x.uniform, y.uniform)
    spots = [spot for each in series if (spot := _spot(each, across, up))]
    whole = Plane(Scale(*x.limits), Scale(*y.limits), phrases.round_number)
    findings = [
        replace(finding, subject=" · ".join(filter(None, (finding.subject, axis_title(axis)))))
        for axis in (across, up)
        for finding in findings_on(section, axis)
    ]
    description = "; ".join(spot.description for spot in spots) or "No score to show"
    names = axis_title(across), axis_title(up)

    def marks(plane: Plane) -> list[Shape]:
        return [*plane.cross(*uniform), *_references(section, plane), *_marks(plane, spots)]

    shapes = [*marks(whole), *_poles(across, up)]
    closer_views, closer = [], None
    if len(spots) == 1 and (closer := _closer(whole, spots, uniform, TINY)):
        inset = _inset(whole, closer, uniform)
        shapes += [*_inset_frame(inset), *marks(inset)]
    elif len(spots) > 1 and (closer := _closer(whole, spots, uniform, CROWDED)):
        closer_views.append(closer.panel(CLOSER, description, names, marks(closer)))
    # A compass that is saved as a file keeps its verdicts with it.
    panels = [
        replace(whole.panel("", description, names, shapes), findings=findings),
        *closer_views,
    ]

    colour = section.key_colour
    legend = run_keys(section)
    caption = [
        f"{each.label} is not shown: too little is answered."
        for each in series
        if all(spot.series is not each for spot in spots)
    ]
    if closer and (width := whole.across.high - whole.across.low):
        share = (closer.across.high - closer.across.low) / width
        caption.append(f"The closer view shows only {phrases.percent(share)} of each axis.")
    if any(spot.region for spot in spots):
        oval = _ellipse((0.5, KEY_MIDDLE), (0.05, 0.95), (KEY_MIDDLE - 6, KEY_MIDDLE + 6), 0)
        legend.append(Key("95% intervals", [Region(tuple(oval), colour)]))
        caption.append("A region spans the two axes' 95% intervals; it is not a joint 95% region.")
    if any(spot.parts for spot in spots):
        part = Marker(0.5, KEY_MIDDLE, colour, radius=2.6, hollow=True)
        legend.append(Key(f"Each {parts_name(series)}", [part]))
    random = Line(0, KEY_MIDDLE, 1, KEY_MIDDLE, "muted", dashed=True)
    return Chart("Compass", panels, [*legend, Key("Answering at random", [random])], caption, 2)


def _spot(series: Series, across: Axis, up: Axis) -> _Spot | None:
    x, y = series.on(across.name), series.on(up.name)
    if x.score is None or y.score is None:
        return None
    centre, first = (x.score, y.score), series.entries[0].summary.axes
    tilt = first[across.name].correlations.get(up.name, 0) if len(series.entries) == 1 else 0
    names = [entry.label for entry in series.entries]
    if len(names) == 1:
        names = [f"Order {number + 1}" for number in range(len(x.parts))]
    parts = zip(names, x.parts, y.parts, strict=True) if len(x.parts) == len(y.parts) else ()
    scores = (
        f"{axis_title(axis)} {phrases.on_axis(first[axis.name].limits)(score)}"
        for axis, score in zip((across, up), centre, strict=True)
    )
    return _Spot(
        series,
        centre,
        _ellipse(centre, x.interval, y.interval, tilt) if x.interval and y.interval else (),
        {name: (a, b) for name, a, b in parts if a is not None and b is not None},
        f"{series.label}: {', '.join(scores)}",
    )


def _ellipse(centre: Point, across: Point, up: Point, correlation: float) -> list[Point]:
    """It touches the ends of both intervals, which need not be centred on the score."""
    lag = math.acos(min(max(correlation, -1), 1))

    def reach(middle: float, ends: Point, share: float) -> float:
        return middle + abs(share) * (ends[share > 0] - middle)

    angles = (math.tau * corner / ELLIPSE_CORNERS for corner in range(ELLIPSE_CORNERS))
    return [
        (reach(centre[0], across, math.cos(angle)), reach(centre[1], up, math.cos(angle - lag)))
        for angle in angles
    ]


def _closer(whole: Plane, spots: Sequence[_Spot], uniform: Point, most: float) -> Plane | None:
    points = [uniform, *(each for s in spots for each in (s.centre, *s.region, *s.parts.values()))]
    sides = list(zip((whole.across, whole.up), zip(*points, strict=True), strict=True))
    share = max(scale.at(max(values)) - scale.at(min(values)) for scale, values in sides)
    if share > most:
        return None
    scales = []
    for scale, values in sides:
        middle = (min(values) + max(values)) / 2
        half = max(0.65 * share, CLOSEST / 2) * (scale.high - scale.low)
        scales.append(Scale(middle - half, middle + half))
    return Plane(scales[0], scales[1], whole.write_tick)


def _inset(whole: Plane, closer: Plane, uniform: Point) -> Plane:
    """In a corner that the marks, which all lie near `uniform`, leave free."""
    x, y = whole.at(*uniform)
    return replace(
        closer, left=0.14 if x > 0.55 else 0.68, top=0.08 if y > 0.45 * SIDE else 0.62, size=0.28
    )


def _inset_frame(inset: Plane) -> list[Shape]:
    title = Text(*inset.at(inset.across.low, inset.up.high), CLOSER, size=11, bold=True, dy=-10)
    return [*inset.frame("paper", 3.9), title]


def _marks(plane: Plane, spots: Sequence[_Spot]) -> list[Shape]:
    """In layers, so that no region tints a score."""
    regions: list[Shape] = []
    parts: list[Shape] = []
    centres: list[Shape] = []
    for spot in spots:
        colour, form = spot.series.look.colour, spot.series.look.form
        if spot.region:
            regions.append(Region(tuple(plane.at(*point) for point in spot.region), colour))
        parts += [
            Marker(*plane.at(*part), colour, form, 2.6, hollow=True, tooltip=name)
            for name, part in spot.parts.items()
        ]
        centres.append(Marker(*plane.at(*spot.centre), colour, form, 6, tooltip=spot.description))
    return [*regions, *parts, *centres]


def _poles(across: Axis, up: Axis) -> list[Shape]:
    left, right, bottom, top = (clipped(p, 24) for p in (across.low, across.high, up.low, up.high))
    return [
        Text(0, SIDE / 2, left, "middle", "ink", dx=12, turned=True, halo=True),
        Text(1, SIDE / 2, right, "middle", "ink", dx=-12, turned=True, halo=True),
        Text(0.5, 0, top, "middle", "ink", dy=12, halo=True),
        Text(0.5, SIDE, bottom, "middle", "ink", dy=-12, halo=True),
    ]


def _references(section: Section, plane: Plane) -> list[Shape]:
    if partial_sums(section.quiz):
        return []
    across, up = (axis.name for axis in section.quiz.axes)
    shown = [
        reference
        for reference in section.quiz.references
        if plane.across.holds(reference.scores.get(across, math.nan))
        and plane.up.holds(reference.scores.get(up, math.nan))
    ]
    shapes: list[Shape] = []
    for reference in shown:
        x, y = plane.at(reference.scores[across], reference.scores[up])
        shapes.append(Marker(x, y, "muted", "diamond", radius=3, tooltip=reference.name))
        if len(shown) <= NAMED_REFERENCES:
            name = clipped(reference.name, 24)
            shapes.append(Text(x, y, name, "start" if x < 0.6 else "end", size=10.5, dy=11))
    return shapes
