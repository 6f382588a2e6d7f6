"""Reading a study's YAML file."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import TypeAdapter, ValidationError

from quizharness.backends.base import Connection
from quizharness.errors import InputError
from quizharness.files import safe_name
from quizharness.quiz import load_quiz
from quizharness.quiz.formats import read_document
from quizharness.quiz.sections import Section
from quizharness.quiz.values import as_mapping, as_text, as_texts, brief, is_blank
from quizharness.settings import read_settings
from quizharness.studies.grid import Study, Subject
from quizharness.studies.personas import read_personas

MAX_RUNS = 20_000
_FIELDS = ("name", "models", "quizzes", "personas", "layouts", "labels", "settings")
# Keys stay out of files, and running a model's code is for a person to allow, not a file.
_CONNECTION = [f.name for f in fields(Connection) if f.name not in ("headers", "trust_remote_code")]
_VARIED = {"system_prompt": "personas", "layout": "layouts", "labels": "labels"}


def load_study(file: str | Path) -> Study:
    """Paths in the file are relative to it. Every problem is reported at once."""
    path = Path(file)
    top = Section(read_document(path), str(path), [], _FIELDS)
    shared = _settings(top, path.parent)
    models = top.require("models", _as_entries, [])
    subjects = [
        _subject(
            top.child(_spelt_out(entry), f"model {number}", ["name", "settings", *_CONNECTION]),
            shared,
            path.parent,
        )
        for number, entry in enumerate(models, 1)
    ]
    quizzes = [_beside(path.parent, name) for name in top.require("quizzes", as_texts, ())]
    study = Study(
        name=top.get("name", as_text, path.stem),
        subjects=tuple(subject for subject in subjects if subject),
        quizzes=tuple(map(load_quiz, quizzes)),
        personas=read_personas(top, path.parent),
        layouts=top.get("layouts", as_texts, (None,)),
        labels=top.get("labels", as_texts, (None,)),
    )
    _check_grid(study, top)
    if top.problems:
        raise InputError(*dict.fromkeys(top.problems))
    return study


def _as_entries(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _spelt_out(entry: Any) -> Any:
    if not isinstance(entry, str):
        return entry
    return {"api" if entry.startswith(("http://", "https://")) else "model": entry}


def _beside(folder: Path, name: str) -> str:
    """A path from the study's folder if there is one; otherwise a bundled or hub name."""
    return str(folder / name) if (folder / name).exists() else name


def _settings(section: Section, folder: Path) -> dict[str, Any]:
    written = section.get("settings", as_mapping, {})
    settings = {name: value for name, value in written.items() if not is_blank(value)}
    for name in settings.keys() & _VARIED:
        section.complain(f"settings: give `{name}` in the study's `{_VARIED[name]}` instead.")
    for name in settings.keys() & {"promptdir", "shots_file"}:
        settings[name] = _beside(folder, str(settings[name]))
    return settings


def _subject(entry: Section, shared: dict[str, Any], folder: Path) -> Subject | None:
    given = {name: entry.get(name, as_text, None) for name in _CONNECTION if entry.has(name)}
    model, api = given.get("model"), given.get("api")
    if not (model or api):
        entry.complain("give `model`, `api` or both.")
        return None
    if model and not api:
        given["model"] = _beside(folder, model)
    name = entry.get(
        "name",
        as_text,
        Path(model).name if model else urlsplit(api or "").netloc.rpartition("@")[2],
    )
    try:
        connection = TypeAdapter(Connection).validate_python(given)
        settings = read_settings(shared | _settings(entry, folder), f"{entry.place}: settings: ")
    except ValidationError as error:
        for each in error.errors():
            entry.complain(f"{each['loc'][0]}: {each['msg']}.")
    except InputError as error:
        entry.problems += error.problems
    else:
        return Subject(name, connection, settings)
    return None


def _check_grid(study: Study, top: Section) -> None:
    factors: dict[str, Sequence[str | None]] = {
        "models": [subject.name for subject in study.subjects],
        "quizzes": [quiz.name for quiz in study.quizzes],
        "personas": list(study.personas),
        "layouts": study.layouts,
        "labels": study.labels,
    }
    for factor, levels in factors.items():
        # Each level names a folder.
        counts = Counter(safe_name(level or "").casefold() for level in levels)
        for name in (name for name, count in counts.items() if count > 1):
            top.complain(
                f"{factor}: two are called {brief(name)}. Remove one, or give it a `name`."
            )
    if (runs := math.prod(map(len, factors.values()))) > MAX_RUNS:
        top.complain(f"{runs:,} runs are over the limit of {MAX_RUNS:,}. Split the study.")
