from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class FigureFormat(StrEnum):
    svg = "svg"
    png = "png"
    pdf = "pdf"


def report(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Run or study folders.")],
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Default: report.html in the folder, or here if there are several.",
        ),
    ] = None,
    figures: Annotated[
        list[FigureFormat] | None,
        Option(help="Also save each chart, in figures/ beside the report. May be repeated."),
    ] = None,
) -> None:
    """Build one self-contained HTML report for any runs or studies."""
    from quizharness.report.figures import save_figures
    from quizharness.report.output import write_output
    from quizharness.report.page import build_report
    from quizharness.runs.result import open_results
    from quizharness.terminal import show

    results = open_results(runs)
    if output is None:
        output = runs[0] if len(runs) == 1 and runs[0].is_dir() else Path()
    if output.is_dir():
        output /= "report.html"
    write_output(output, build_report(results))
    show(str(output))
    for format in figures or ():
        for path in save_figures(results, output.parent / "figures", format.value):
            show(str(path))
