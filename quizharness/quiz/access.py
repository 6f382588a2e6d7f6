"""Which files a quiz file may name. Only the person running it can widen that."""

import os
from dataclasses import dataclass
from pathlib import Path

from quizharness.quiz.values import BadValue, brief

VARIABLE = "QUIZHARNESS_DATA"


def data_folders() -> tuple[Path, ...]:
    names = os.environ.get(VARIABLE, "").split(os.pathsep)
    return tuple(Path(name).expanduser() for name in names if name)


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


@dataclass(frozen=True)
class Reach:
    """A folder with everything under it, and the folders that QUIZHARNESS_DATA lists."""

    folder: Path

    def allows(self, path: Path) -> bool:
        target = real(path)
        return any(target.is_relative_to(real(each)) for each in (self.folder, *data_folders()))

    def check(self, path: Path, name: str) -> Path:
        if "\0" in name:
            raise BadValue(f"{brief(name)} is not a file name.")
        if not self.allows(path):
            raise BadValue(
                f"{brief(name)} leads outside {real(self.folder)}, and what a quiz names is sent "
                f"to the model. Move it there, or allow its folder by setting {VARIABLE} to it."
            )
        return path

    def find(self, name: str) -> Path:
        """A data file, looked for beside the quiz and then in each allowed folder."""
        places = [folder / name for folder in (self.folder, *data_folders())]
        found = next((each for each in places if os.path.exists(each)), places[0])  # noqa: PTH110
        if not self.check(found, name).exists():
            raise BadValue(f"there is no {brief(name)} in {real(self.folder)} or {VARIABLE}.")
        return found
