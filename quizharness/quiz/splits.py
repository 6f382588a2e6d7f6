"""What file names say: the subject, the split, and where the other splits are."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from quizharness.errors import InputError
from quizharness.quiz import limits
from quizharness.quiz.access import real
from quizharness.quiz.formats import SUFFIXES
from quizharness.quiz.values import listing

# Best first, for asking and for examples.
ASKED = ("test", "validation", "valid", "val", "dev", "train")
SHOWN = ("dev", "train", "validation", "valid", "val")

_SPLIT = re.compile(rf"(?:^|[-_. ])({'|'.join(ASKED)})(?:-\d+-of-\d+(?:-\w+)?)?$", re.IGNORECASE)
_GENERIC = ("", "data", "dataset", "questions", "quiz")


def _without_split(name: str) -> str:
    return _SPLIT.sub("", name)


def subject_of(path: Path, in_folder: bool) -> str:
    """A lone file names a subject only as MMLU's do, with the split after it."""
    subject = _without_split(path.stem)
    if in_folder:
        return subject if subject.lower() not in _GENERIC else path.parent.name
    return subject if subject != path.stem else ""


def quiz_name(path: Path) -> str:
    name = path.name if path.is_dir() else path.stem
    generic = _without_split(name).lower() in _GENERIC and path.parent.name
    return f"{path.parent.name}-{name}" if generic else name


def split_of(path: Path) -> str | None:
    match = _SPLIT.search(path.stem) or _SPLIT.search(path.parent.name)
    return match[1].lower() if match else None


def best_split(splits: Collection[str | None], preferred: Collection[str]) -> str | None:
    return next((split for split in preferred if split in splits), None)


def files_in(folder: Path, but: Path | None = None) -> tuple[list[Path], list[str]]:
    """The question files under a folder, and notes. Of several splits, only one is read."""
    files, others = [], []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        others += [name for name in folders if Path(parent, name).is_symlink()]
        # Excel keeps a ~$ lock file beside an open workbook.
        for path in (Path(parent, name) for name in names if not name.startswith((".", "~$"))):
            if but and real(path) == real(but):
                continue
            if path.suffix.lower() in SUFFIXES:
                files.append(path)
            elif path.suffix.lower() in (".xls", ".ods", ".txt", ".gz", ".zip"):
                others.append(path.name)
        if len(files) > limits.FILES:
            raise InputError(f"{folder}: holds over {limits.FILES:,} files, which is the limit.")
    if not files:
        raise InputError(f"{folder}: holds no file that ends in {' '.join(SUFFIXES)}.")
    files.sort()
    split = best_split({split_of(path) for path in files}, ASKED)
    asked = {subject_of(path, in_folder=True) for path in files if split_of(path) == split}
    chosen = []
    for path in files:
        # web_dev.csv beside driving_test.csv is another subject, not another split.
        twin = subject_of(path, in_folder=True) in asked or _SPLIT.search(path.parent.name)
        if twin and split_of(path) not in (split, None):
            others.append(path.name)
        else:
            chosen.append(path)
    notes = [f"Not read, being of another split or format: {listing(others, 4)}."] if others else []
    return chosen, notes


def examples_beside(path: Path) -> Path | None:
    """For test/law_test.csv, dev/law_dev.csv or the like."""

    def renamed(name: str, split: str) -> str:
        if not (match := _SPLIT.search(name)):
            return name
        word = split.title() if match[1].istitle() else split
        return name[: match.start(1)] + word + name[match.end(1) :]

    for split in SHOWN:
        names = (renamed(path.stem, split), f"{path.stem}_{split}", f"{path.stem}-{split}")
        folders = (path.parent, path.parent.parent / renamed(path.parent.name, split))
        for candidate in (folder / (name + path.suffix) for folder in folders for name in names):
            if candidate != path and candidate.is_file():
                return candidate
    return None
