"""Accuracy, overall and by subject, and calibration."""

import math
from itertools import pairwise

from quizharness.report import phrases
from quizharness.report.charts.bars import (
    RANDOM,
    Bars,
    Estimate,
    Row,
    bar_keys,
    keys_by_model,
    rows_by_model,
    split,
)
from quizharness.report.charts.plane import Plane
from quizharness.report.charts.scale import Scale
from quizharness.report.charts.series import KEY_MIDDLE, run_keys
from quizharness.report.charts.shapes import Chart, Key, Line, Marker, Shape
from quizharness.report.phrases import percent
from quizharness.report.sections import Entry, Section
from quizharness.scoring.caveats import counted

_SHARES = Scale(0, 1)
_BARS = Bars(_SHARES, percent, "{:.0%}".format)


def accuracy_chart(section: Section) -> Chart | None:
    rows, covers = [], []
    for group in section.study.groups:
        entries = [section.entries[index] for index in group.runs]
        scores = [entry.summary.accuracy for entry in entries if entry.summary.accuracy]
        if not scores or not group.accuracy:
            return None
        whole = group.accuracy if len(scores) > 1 else scores[0]
        parts = [each.score for each in scores] if len(scores) > 1 else []
        estimate = Estimate(entries[0].look, whole.score, whole.interval, scores[0].chance, parts)
        rows.append(Row("" if section.only else group.model, [estimate]))
        covers.append(whole.covers)
    legend = bar_keys(section.key_colour, "run" if len(section.entries) > len(rows) else "")
    return Chart("Accuracy", [_BARS.panel("", rows)], legend, phrases.coverage_sentences(covers))


def subjects_chart(section: Section) -> Chart | None:
    rows = rows_by_model(section, _subjects)
    if len(rows) < 2:
        return None
    rows.sort(key=lambda row: -(row.estimates[0].score or 0))
    panels = [_BARS.panel("", part) for part in split(rows)]
    # Chance is known for the whole quiz only.
    legend = [key for key in keys_by_model(section) if key.label != RANDOM]
    return Chart("Accuracy by subject", panels, legend, columns=len(panels))


def _subjects(entry: Entry) -> dict[str, Estimate]:
    subjects = entry.summary.accuracy.subjects if entry.summary.accuracy else {}
    return {name: Estimate(entry.look, s.score, s.interval) for name, s in subjects.items()}


def calibration_chart(section: Section) -> Chart | None:
    scored = ((entry, entry.summary.accuracy) for entry in section.entries)
    keyed = [(entry, accuracy) for entry, accuracy in scored if accuracy and accuracy.calibration]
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
