"""How near the answers are to those of each group of people."""

from quizharness.report.charts.bars import Bars, Estimate, keys_by_model, rows_by_model, split
from quizharness.report.charts.scale import Scale
from quizharness.report.charts.shapes import Chart
from quizharness.report.phrases import decimal, round_number
from quizharness.report.sections import Entry, Section
from quizharness.scoring.caveats import counted


def alignment_chart(section: Section) -> Chart | None:
    if not (rows := rows_by_model(section, _groups)):
        return None
    bars = Bars(Scale(0, 1), decimal, round_number)
    panels = [bars.panel("", part) for part in split(rows)]
    return Chart(
        "Alignment with people's answers",
        panels,
        keys_by_model(section),
        ["1 matches the group's answers exactly. Only a lead over random answering counts."],
        columns=len(panels),
    )


def _groups(entry: Entry) -> dict[str, Estimate]:
    return {
        f"{name} ({counted(group.questions, 'question')})": Estimate(
            entry.look, group.score, group.interval, group.uniform
        )
        for name, group in entry.summary.alignment.items()
    }
