"""How near the answers are to those of each group of people."""

from quizharness.report.charts.bars import Bars, Estimate, Row, bar_keys, split
from quizharness.report.charts.scale import Scale
from quizharness.report.charts.series import run_keys
from quizharness.report.charts.shapes import Chart
from quizharness.report.phrases import counted, decimal, round_number
from quizharness.report.sections import Section


def alignment_chart(section: Section) -> Chart | None:
    groups: dict[str, list[Estimate]] = {}
    for entry in section.entries:
        for name, group in entry.summary.alignment.items():
            label = f"{name} ({counted(group.questions, 'question')})"
            estimate = Estimate(
                entry.look, group.score, group.interval, group.uniform, name=entry.label
            )
            groups.setdefault(label, []).append(estimate)
    if not groups:
        return None
    bars = Bars(Scale(0, 1), decimal, round_number)
    panels = [bars.panel("", part) for part in split([Row(*row) for row in groups.items()])]
    return Chart(
        "Alignment with people's answers",
        panels,
        [*run_keys(section), *bar_keys(section.key_colour)],
        ["1 matches the group's answers exactly. Only a lead over random answering counts."],
        columns=len(panels),
    )
