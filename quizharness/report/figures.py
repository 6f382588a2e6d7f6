"""The report's charts as files."""

from pathlib import Path
from typing import Literal

from quizharness.files import safe_name, write_atomically
from quizharness.report.charts.overview import charts_of
from quizharness.report.sections import Results, sections_of


def save_figures(
    results: Results, folder: Path | str, format: Literal["svg", "png", "pdf"] = "svg"
) -> list[Path]:
    from quizharness.report.charts.plot import render

    paths = []
    sections = sections_of(results)
    for number, section in enumerate(sections, 1):
        # Two sections may have quizzes of one name.
        stem = safe_name(section.quiz.name) + (f"-{number}" if len(sections) > 1 else "")
        models = [group.model for group in section.study.groups]
        subject = f"{section.title} · {models[0]}" if len(models) == 1 else section.title
        for name, chart in charts_of(section).items():
            paths.append(Path(folder, f"{stem}-{name}.{format}"))
            write_atomically(paths[-1], render(chart, subject, format))
    return paths
