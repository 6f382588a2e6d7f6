"""llmquiz's JSON templates, read as families that write exactly what that tool writes."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from quizharness.errors import InputError
from quizharness.prompts.sources import Source, Text, read_text

_BODY = """\
{% for message in messages %}
{{ marks[message.role + "_start"] }}{{ message.content }}{{ marks[message.role + "_end"] }}
{%- endfor %}
{% if add_generation_prompt %}{{ marks.assistant_start }}{% endif %}"""


class _Fields(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    # An empty one still gets its turn; only null leaves the turn out.
    system: str | None
    system_start: str
    system_end: str
    user_start: str
    user_end: str
    assistant_start: str
    assistant_end: str
    modelnames: list[str] | None = None
    priority: int = 0
    copyfrom: str | None = None


def is_llmquiz(source: Source) -> bool:
    return source.path.suffix == ".json"


def read_llmquiz_folder(folder: Path) -> list[Source]:
    files = {path: _read(path) for path in sorted(folder.glob("[!.]*.json"))}
    named = {fields["name"]: fields for fields in files.values()}
    return [_as_family(path, _with_copies(path, fields, named)) for path, fields in files.items()]


def _read(path: Path) -> dict[str, Any]:
    try:
        fields = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}:{getattr(error, 'lineno', 1)}: bad JSON: {error}") from error
    if not isinstance(fields, dict) or not isinstance(fields.get("name"), str):
        raise InputError(f'{path}:1: not a template: it has no "name". Move it out of the folder.')
    return fields


def _with_copies(
    path: Path, fields: dict[str, Any], named: Mapping[str, dict[str, Any]]
) -> dict[str, Any]:
    line = [fields]
    while (name := line[-1].get("copyfrom")) is not None:
        parent = named.get(str(name))
        if parent is None or parent in line:
            raise InputError(f"{path}:1: cannot copy from {name!r}: unknown, or a circle.")
        line.append(parent)
    merged = {key: value for each in reversed(line) for key, value in each.items()}
    # A copy ranks 10 above what its parent's file says, whatever its own priority.
    inherited = next((each["priority"] for each in line[1:] if "priority" in each), 0)
    if len(line) > 1 and isinstance(inherited, int):
        merged["priority"] = inherited + 10
    return merged


def _as_family(path: Path, given: dict[str, Any]) -> Source:
    body = Text(_BODY, str(path))
    fields = Source(given["name"], path, body, given).header(_Fields)
    marks = {key: value for key, value in fields if key.endswith(("_start", "_end"))}
    stops = (fields.assistant_end.strip(), fields.user_start.strip())
    header = {
        "models": fields.modelnames or [],
        "priority": fields.priority,
        "system": fields.system,
        "stop": [stop for stop in dict.fromkeys(stops) if stop],
        "variables": {"marks": marks},
    }
    return Source(fields.name, path, body, header)
