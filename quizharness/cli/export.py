import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class Format(StrEnum):
    csv = "csv"
    jsonl = "jsonl"
    llmquiz = "llmquiz"


class Rows(StrEnum):
    answers = "answers"
    scores = "scores"


def export(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Run or study folders.")],
    format: Annotated[
        Format | None, Option(help="Default: the suffix of --output, or csv.")
    ] = None,
    rows: Annotated[
        Rows, Option(help="A row for each question, or for each axis and for accuracy.")
    ] = Rows.answers,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
) -> None:
    """Write runs as one tidy table, or a run as llmquiz's result file."""
    from quizharness.errors import InputError
    from quizharness.report.export import export as export_results
    from quizharness.report.output import write_output
    from quizharness.runs.result import open_results
    from quizharness.terminal import show

    if format is None:
        suffix = output.suffix.lower() if output else ".csv"
        if suffix not in (".csv", ".jsonl"):
            raise InputError(f"{output}: say what to write with --format csv, jsonl or llmquiz.")
        format = Format(suffix[1:])
    text = export_results(open_results(runs), format.value, rows.value)
    if output:
        write_output(output, text)
    elif sys.stdout.isatty():
        show(text.replace("\r\n", "\n").removesuffix("\n"))
    else:
        sys.stdout.buffer.write(text.encode())
