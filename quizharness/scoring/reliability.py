"""Whether an axis's questions move together, over respondents."""

import math
from collections.abc import Sequence
from statistics import correlation, variance

from quizharness.scoring.cells import grouped
from quizharness.scoring.intervals import enough
from quizharness.scoring.scale import Scale
from quizharness.scoring.study_results import Reliability
from quizharness.scoring.variation import Point, mean_moves

LEAST_RESPONDENTS = 8


def reliability(
    quiz: str, axis: str, scale: Scale, points: Sequence[Point], least_coverage: float
) -> Reliability:
    # Other wordings of one respondent are repeats: counting them apart would inflate the sample.
    people = grouped(points, lambda point: (point.cell.model, point.cell.persona))
    rows = [mean_moves(scale, own) for own in people.values()]
    columns = {
        id_: [row[id_] for row in rows] for id_ in scale.items if all(id_ in row for row in rows)
    }
    totals = [math.fsum(row[id_] for id_ in columns) for row in rows]

    def varies(values: Sequence[float]) -> bool:
        return max(values) - min(values) > 1e-9 * scale.span

    note = None
    if len(rows) < LEAST_RESPONDENTS:
        note = f"It needs {LEAST_RESPONDENTS} respondents (models times personas), not {len(rows)}."
    elif len(columns) < 2 or not enough(scale.coverage(columns), least_coverage):
        note = "Too few questions were answered by every respondent."
    elif not varies(totals):
        note = "Every respondent has the same score."
    if note:
        return Reliability(quiz, axis, len(rows), len(columns), None, {}, note)

    count = len(columns)
    alpha = count / (count - 1) * (1 - sum(map(variance, columns.values())) / variance(totals))
    item_total = {}
    for id_, column in columns.items():
        rest = [total - value for total, value in zip(totals, column, strict=True)]
        item_total[id_] = correlation(column, rest) if varies(column) and varies(rest) else None
    return Reliability(quiz, axis, len(rows), count, alpha, item_total)
