"""Writing to a file that the user named."""

from pathlib import Path

from quizharness.errors import InputError
from quizharness.files import write_atomically
from quizharness.runs.folder import READINGS, RECORD, STUDY


def write_output(path: Path, text: str) -> None:
    if path.name in (READINGS, RECORD, STUDY) and path.exists():
        raise InputError(f"{path}: results are stored in this file. Give --output another name.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: not a plain file. Give --output a file's name.")
    write_atomically(path, text.encode())
