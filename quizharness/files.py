"""Writing files safely, under safe names."""

import os
import re
from pathlib import Path

from quizharness.errors import StorageError


def write_atomically(path: Path, content: bytes) -> None:
    """A crash or a full disk leaves the old content whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from error


def cannot_write(path: Path, error: OSError) -> StorageError:
    return StorageError(
        f"{path}: cannot write ({error.strerror}). Free space or fix the folder, then run the "
        "same command again; what was saved is kept."
    )


def safe_name(text: str) -> str:
    """One harmless path component, whatever a server or a file calls a thing."""
    return re.sub(r"[^\w.+=-]+", "-", text).strip(".-")[:80] or "unnamed"
