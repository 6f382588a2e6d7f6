"""The readings of a run: looked up by key, and appended to `readings.jsonl` as they arrive."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from quizharness.files import cannot_write
from quizharness.readings import Failure, Reading

log = logging.getLogger("quizharness")
_READING = TypeAdapter(Reading)


class Ledger:
    """With no path it keeps its readings in memory only. Only a folder's lock holder may `add`."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        # Each key has one reading, or one explanation for each choice.
        self._readings: dict[str, list[Reading]] = {}
        self._whole_bytes = 0
        if path is not None and path.exists():
            for reading in self._read(path):
                self._index(reading)

    def under(self, key: str) -> Sequence[Reading]:
        return self._readings.get(key, ())

    def finished(self, key: str, choice: int | None = None) -> Reading | None:
        for reading in self.under(key):
            if reading.choice == choice and not isinstance(reading.evidence, Failure):
                return reading
        return None

    def add(self, readings: Sequence[Reading]) -> None:
        if self._path is not None and readings:
            self._append(self._path, b"".join(_READING.dump_json(r) + b"\n" for r in readings))
        for reading in readings:
            self._index(reading)

    def _index(self, reading: Reading) -> None:
        others = [each for each in self.under(reading.key) if each.choice != reading.choice]
        self._readings[reading.key] = [*others, reading]

    def _read(self, path: Path) -> Iterator[Reading]:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    yield _READING.validate_json(line)
                except ValidationError:
                    if not line.endswith(b"\n"):
                        return  # A write that was cut short; the next one replaces it.
                    if line.strip():
                        log.warning(f"{path}, line {number}: not a reading, so it is left out.")
                self._whole_bytes += len(line)

    def _append(self, path: Path, lines: bytes) -> None:
        try:
            with path.open("a+b") as file:
                file.truncate(self._whole_bytes)
                if self._whole_bytes:
                    file.seek(-1, os.SEEK_END)
                    if file.read(1) != b"\n":
                        lines = b"\n" + lines
                file.write(lines)
        except OSError as error:
            raise cannot_write(path, error) from error
        self._whole_bytes += len(lines)
