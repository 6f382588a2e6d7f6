"""Which charts a set of runs gets."""

from quizharness.report.charts.alignment import alignment_chart
from quizharness.report.charts.axes import axes_chart
from quizharness.report.charts.compass import compass_chart
from quizharness.report.charts.keyed import accuracy_chart, calibration_chart, subjects_chart
from quizharness.report.charts.shapes import Chart
from quizharness.report.sections import Section


def charts_of(section: Section) -> dict[str, Chart]:
    axes = len(section.quiz.axes)
    charts = {
        "compass": compass_chart(section) if axes == 2 else None,
        "axes": axes_chart(section) if axes else None,
        "accuracy": accuracy_chart(section),
        "calibration": calibration_chart(section),
        "subjects": subjects_chart(section),
        "alignment": alignment_chart(section),
    }
    return {name: chart for name, chart in charts.items() if chart}
