"""Accuracy, overall and by subject, and calibration."""

import math
from itertools import pairwise

from quizharness.report import phrases
from quizharness.report.charts.bars import Bars, Estimate, Row, bar_keys, split
from quizharness.report.charts.plane import Plane
from quizharness.report.charts.scale import Scale
from quizharness.report.charts.series import KEY_MIDDLE, run_keys
from quizharness.report.charts.shapes import Chart, Key, Line, Marker, Shape
from quizharness.report.phrases import counted, percent
from quizharness.report.sections import Entry, Section
from quizharness.scoring.results import Accuracy

_SHARES = Scale(0, 1)
_BARS = Bars(_SHARES, percent, "{:.0%}".format)


def _keyed(section: Section) -> list[tuple[Entry, Accuracy]]:
    return [(each, each.summary.accuracy) for each in section.entries if each.summary.accuracy]


def accuracy_chart(section: Section) -> Chart | None:
    if not (keyed := _keyed(section)):
        return None
    rows = [
        Row(
            "" if section.only else entry.label,
            [Estimate(entry.look, accuracy.score, accuracy.interval, accuracy.chance)],
        )
        for entry, accuracy in keyed
    ]
    caption = phrases.coverage_sentences(accuracy.covers for _, accuracy in keyed)
    return Chart("Accuracy", [_BARS.panel("", rows)], bar_keys(section.key_colour), caption)


def subjects_chart(section: Section) -> Chart | None:
    rows: dict[str, list[Estimate]] = {}
    for entry, accuracy in _keyed(section):
        for name, subject in accuracy.subjects.items():
            estimate = Estimate(entry.look, subject.score, subject.interval, name=entry.label)
            rows.setdefault(name, []).append(estimate)
    if len(rows) < 2:
        return None
    ranked = sorted(rows.items(), key=lambda row: -(row[1][0].score or 0))
    panels = [_BARS.panel("", part) for part in split([Row(*row) for row in ranked])]
    legend = [*run_keys(section), bar_keys(section.key_colour)[0]]
    return Chart("Accuracy by subject", panels, legend, columns=len(panels))


def calibration_chart(section: Section) -> Chart | None:
    keyed = [(entry, accuracy) for entry, accuracy in _keyed(section) if accuracy.calibration]
    if not keyed:
        return None
    plane = Plane(_SHARES, _SHARES, _BARS.write_tick)
    fullest = max(each.count for _, accuracy in keyed for each in accuracy.calibration)
    shapes: list[Shape] = [Line(*plane.at(0, 0), *plane.at(1, 1), "muted", dashed=True)]
    for entry, accuracy in keyed:
        colour, form = entry.look.colour, entry.look.form
        places = [plane.at(each.confidence, each.accuracy) for each in accuracy.calibration]
        shapes += [Line(*start, *end, colour, 1.5, 0.45) for start, end in pairwise(places)]
        for place, each in zip(places, accuracy.calibration, strict=True):
            tooltip = (
                f"{entry.label}: {percent(each.accuracy)} right of {counted(each.count, 'answer')} "
                f"given at about {each.confidence:.0%}"
            )
            radius = 3 + 6 * math.sqrt(each.count / fullest)
            shapes.append(Marker(*place, colour, form, radius, tooltip=tooltip))
    description = "; ".join(
        f"{entry.label}: calibration error {phrases.decimal(accuracy.calibration_error, 3)}"
        for entry, accuracy in keyed
    )
    names = ("Probability of the chosen option", "Share right")
    ideal = Key("Perfect calibration", [Line(0, KEY_MIDDLE, 1, KEY_MIDDLE, "muted", dashed=True)])
    return Chart(
        "Calibration",
        [plane.panel("", description, names, shapes)],
        [*run_keys(section), ideal],
        ["Below the line, the model is too sure. Larger marks hold more questions."],
    )
