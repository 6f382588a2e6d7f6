import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from quizharness.cli import options
from quizharness.terminal import show_json

GATE_NOT_PASSED = 3


def compare(
    runs: Annotated[
        list[Path], Argument(metavar="RUN...", help="Run or study folders, the baseline first.")
    ],
    margin: Annotated[
        float | None,
        Option(
            metavar="M",
            help="Exit with 3 unless the second run is shown to lose under M of accuracy, and to "
            "shift each axis by under M of its span. 0.02 is two points in a hundred.",
        ),
    ] = None,
    expect: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=VALUE|FILE",
            help="Gate one run on its accuracy, an axis, or a kept summary.json. May be repeated.",
        ),
    ] = None,
    tolerance: Annotated[
        float | None,
        Option(metavar="T", help="How far from --expect a value may be, in its own units."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Pair two runs by question, rank more, or gate one on expected values."""
    from quizharness.errors import InputError
    from quizharness.report.comparison import print_comparison
    from quizharness.runs.folder import open_runs
    from quizharness.scoring.compare import compare as compare_runs
    from quizharness.scoring.expected import check_expected, read_expected
    from quizharness.scoring.summary import result_json

    opened = open_runs(runs)
    if not expect and tolerance is None:
        comparison = compare_runs(opened, margin)
    elif expect and tolerance is not None and margin is None and len(opened) == 1:
        comparison = check_expected(opened[0], read_expected(*expect), tolerance)
    else:
        raise InputError("--expect and --tolerance go together, with one run and no --margin.")
    if as_json:
        show_json(json.loads(result_json(comparison)))
    else:
        print_comparison(comparison)
    if comparison.verdict not in (None, "pass"):
        raise Exit(GATE_NOT_PASSED)
