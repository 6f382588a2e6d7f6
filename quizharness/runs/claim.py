"""Choosing the folder that a run writes to, and keeping every other process out of it."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from quizharness.errors import StorageError
from quizharness.files import cannot_write

log = logging.getLogger("quizharness")
_LOCK = ".lock"

# What a folder's content differs in from the run about to start; None if it is that run.
Difference = Callable[[Path], str | None]


@contextmanager
def claim(wanted: Path, difference: Difference) -> Iterator[Path]:
    """Lock `wanted`, or a sibling `wanted~2`, `wanted~3`... where it holds another run."""
    folder = find_folder(wanted, difference)
    was_vacant = _vacant(folder)
    lock = FileLock(folder / _LOCK, timeout=0, thread_local=False)
    busy = StorageError(
        f"{folder}: another process is writing this run. Wait for it, or use --addname."
    )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise busy from None
    except OSError as error:
        raise cannot_write(folder, error) from error
    try:
        if was_vacant and not _vacant(folder):
            raise busy
        if was_vacant and folder != wanted:
            log.info(f"{wanted} holds a run with {difference(wanted)}; this one goes to {folder}.")
        yield folder
    finally:
        lock.release()


def find_folder(wanted: Path, difference: Difference) -> Path:
    for folder in [wanted, *sorted(wanted.parent.glob(f"{wanted.name}~*"))]:
        if not _vacant(folder) and difference(folder) is None:
            return folder
    names = (wanted.name if number == 1 else f"{wanted.name}~{number}" for number in count(1))
    return next(filter(_vacant, map(wanted.with_name, names)))


def _vacant(folder: Path) -> bool:
    if not folder.is_dir():
        return not folder.exists()
    return all(entry.name.startswith(".") for entry in folder.iterdir())
