"""`quizharness study`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from quizharness.cli import options
from quizharness.cli.progress import progress_bar
from quizharness.cli.run import warn_unfinished
from quizharness.terminal import show, show_json, warn


def study(
    file: Annotated[Path, Argument(metavar="FILE", help="The study, in YAML.")],
    outdir: options.Outdir = Path("runs"),
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Run a grid of models, quizzes, personas and wordings. The same command resumes."""
    from quizharness.report.terminal import print_study
    from quizharness.scoring.summary import result_json
    from quizharness.studies.conduct import TABLE, run_study, study_size

    if dry_run:
        size = study_size(file)
        if as_json:
            show_json(asdict(size))
        else:
            show(str(size))
        return

    with progress_bar("Asking") as progress:
        done = run_study(file, outdir=outdir, progress=progress)
    if as_json:
        show_json({"study": done.folder, **json.loads(result_json(done.summary))})
    else:
        print_study([result.run for result in done.results], done.summary)
        show(f"Report: {done.folder / 'report.html'}\nTable: {done.folder / TABLE}")
    for result in done.results:
        if result.failures:
            warn_unfinished(result)
    for name, why in done.stopped.items():
        warn(f"{name} stopped: {why}")
    if not done.finished:
        raise Exit(1)
