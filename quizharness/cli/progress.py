"""The progress bar and notices, both on standard error."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from quizharness.terminal import warn


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


@contextmanager
def notices() -> Iterator[None]:
    logger, handler = logging.getLogger("quizharness"), _Notices()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """It appears at the first update, so that it does not cover a model's download."""
    if not sys.stderr.isatty():
        yield _tenths(title)
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

    bar = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        redirect_stdout=False,
        refresh_per_second=4,
        transient=True,
    )
    task = bar.add_task(title)

    def update(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        bar.start()

    try:
        yield update
    finally:
        bar.stop()


def _tenths(title: str) -> Callable[[int, int], None]:
    """A log file gets a line for each tenth of the work."""
    reported = 0

    def update(done: int, total: int) -> None:
        nonlocal reported
        if total and 10 * done // total > reported:
            reported = 10 * done // total
            warn(f"{title}: {done:,} of {total:,}")

    return update
