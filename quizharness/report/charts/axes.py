"""Each axis as a bar between its poles."""

from collections.abc import Sequence

from quizharness.quiz.model import Axis
from quizharness.report import phrases
from quizharness.report.charts.bars import Bars, Estimate, Row, bar_keys
from quizharness.report.charts.scale import Scale
from quizharness.report.charts.series import Series, parts_name, series_of
from quizharness.report.charts.shapes import Chart, Finding, Panel
from quizharness.report.sections import Section


def axes_chart(section: Section) -> Chart:
    series, axes = series_of(section), section.quiz.axes
    placings = [each.on(axis.name) for each in series for axis in axes]
    has_parts = any(placing.parts for placing in placings)
    return Chart(
        "Scores",
        [_panel(section, series, axis) for axis in axes],
        bar_keys(section.key_colour, parts_name(series) if has_parts else ""),
        phrases.coverage_sentences(placing.covers for placing in placings),
        columns=2 if len(axes) > 3 else 1,
    )


def _panel(section: Section, series: Sequence[Series], axis: Axis) -> Panel:
    first = section.entries[0].summary.axes[axis.name]
    bars = Bars(
        Scale(*first.limits),
        phrases.on_axis(first.limits),
        phrases.round_number,
        (axis.low, axis.high),
    )
    rows = []
    for index, each in enumerate(series):
        if each.persona and (index == 0 or series[index - 1].group is not each.group):
            rows.append(Row(each.group.model, []))
        placing = each.on(axis.name)
        estimate = Estimate(
            each.look, placing.score, placing.interval, first.uniform, placing.parts
        )
        rows.append(Row("" if section.only else each.persona or each.label, [estimate]))
    return bars.panel(phrases.axis_title(axis), rows, findings_on(section, axis))


def findings_on(section: Section, axis: Axis) -> list[Finding]:
    first = section.entries[0].summary.axes[axis.name]
    write = phrases.on_axis(first.limits)
    if section.only:
        return [Finding("", phrases.headline(first.score, write), first.verdict, first.reason)]
    results = ((group.model, group.axes[axis.name]) for group in section.study.groups)
    return [
        Finding(model, phrases.headline(each.estimate.score, write), each.verdict, each.reason)
        for model, each in results
    ]
