"""Reading and writing the files of a run folder."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from quizharness.backends.endpoint import same_model
from quizharness.errors import InputError
from quizharness.files import safe_name, write_atomically
from quizharness.quiz.model import Image, Question
from quizharness.runs.keys import gather_run
from quizharness.runs.ledger import Ledger
from quizharness.runs.record import FORMAT_VERSION, Record, Run

RECORD = "run.json"
READINGS = "readings.jsonl"
SUMMARY = "summary.json"
REPORT = "report.html"
STUDY = "study.json"

T = TypeVar("T")
_IMAGE_DATA = {"quiz": {"questions": {"__all__": {"images": {"__all__": {"data"}}}}}}


@dataclass(frozen=True)
class _Version:
    format: int


@dataclass(frozen=True)
class _Study:
    runs: list[str]


def open_run(path: str | Path) -> Run:
    folder = Path(path)
    record = read_record(folder)
    questions = tuple(_with_image_data(question, folder) for question in record.quiz.questions)
    record = replace(record, quiz=replace(record.quiz, questions=questions))
    return gather_run(folder, record, Ledger(folder / READINGS))


def open_runs(paths: Iterable[str | Path]) -> list[Run]:
    """A study's folder stands for its runs."""
    return [open_run(folder) for path in paths for folder in _run_folders(Path(path))]


def read_record(folder: Path) -> Record:
    path = folder / RECORD
    if not path.is_file():
        raise InputError(
            f"{folder}: no {RECORD} here. Give the folder that `quizharness run` named."
        )
    if (version := read_stored(path, _Version).format) > FORMAT_VERSION:
        raise InputError(f"{path}: format {version} is from a newer quizharness. Upgrade it.")
    return read_stored(path, Record)


def read_stored(path: Path, shape: type[T]) -> T:
    try:
        # Parsed by Python, whose memory the readings can reuse afterwards; pydantic's is lost.
        return TypeAdapter(shape).validate_python(json.loads(path.read_bytes()))
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror}).") from error
    except ValidationError as error:
        first = error.errors()[0]
        damage = f"{'.'.join(map(str, first['loc'])) or 'the top'} ({first['msg']})"
    except json.JSONDecodeError as error:
        damage = f"character {error.pos} ({error.msg})"
    except (UnicodeError, RecursionError):
        damage = "the top (not JSON)"
    raise InputError(f"{path}: damaged at {damage}. Restore it, or move the folder away.")


def save_record(folder: Path, record: Record) -> None:
    """What was computed for the record before goes first, so that the files never disagree."""
    for name in (SUMMARY, REPORT):
        (folder / name).unlink(missing_ok=True)
    for image in (image for question in record.quiz.questions for image in question.images):
        if image.data and not _image_path(image, folder).exists():
            write_atomically(_image_path(image, folder), image.data)
    write_atomically(folder / RECORD, TypeAdapter(Record).dump_json(record, exclude=_IMAGE_DATA))


def save_study(folder: Path, runs: Iterable[Path]) -> None:
    content = {
        "format": FORMAT_VERSION,
        "runs": [run.relative_to(folder).as_posix() for run in runs],
    }
    write_atomically(folder / STUDY, json.dumps(content, indent=1).encode())


def difference(record: Record, folder: Path) -> str | None:
    """Why `record` cannot continue the run in `folder`, if it cannot."""
    if not (folder / RECORD).exists():
        return f"no {RECORD}"
    stored = read_record(folder)
    if stored.model != record.model or not same_model(stored.endpoint, record.endpoint):
        return "another model or server"
    before, now = _protocol(stored), _protocol(record)
    if changed := [name for name in now if now[name] != before[name]]:
        return "another " + " and ".join(changed)
    same_file = stored.quiz.source.path == record.quiz.source.path
    if not same_file and not any(
        stored.plan.get(question_id, ())[:1] == keys[:1]
        for question_id, keys in record.plan.items()
    ):
        return "other questions"
    return None


def _protocol(record: Record) -> dict[str, object]:
    """What people vary in order to compare, so that each variant keeps a folder of its own."""
    settings, wording = record.settings, record.wording
    return {
        "method": record.method,
        "template": wording.template_sha256,
        "layout": wording.layout_sha256,
        "label set": settings.labels,
        "system prompt": wording.system_prompt,
        "choice of examples": settings.shots and (settings.shots, settings.shots_as),
    }


def _run_folders(path: Path) -> list[Path]:
    if not (path / STUDY).exists():
        return [path]
    return [path / run for run in read_stored(path / STUDY, _Study).runs]


def _image_path(image: Image, folder: Path) -> Path:
    return folder / "images" / safe_name(f"{image.sha256}.{image.media_type.rpartition('/')[2]}")


def _with_image_data(question: Question, folder: Path) -> Question:
    if not question.images:
        return question
    paths = [(image, _image_path(image, folder)) for image in question.images]
    images = [replace(image, data=p.read_bytes()) if p.is_file() else image for image, p in paths]
    return replace(question, images=tuple(images))
