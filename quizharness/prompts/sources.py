"""Template files: a YAML header between two `---` lines, then Jinja."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from quizharness.errors import InputError
from quizharness.prompts.sandbox import MAX_SOURCE_CHARS

Header = TypeVar("Header", bound=BaseModel)

_HEADER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_MAX_HEADER_DEPTH = 8


@dataclass(frozen=True, slots=True)
class Text:
    """A piece of a file, and where it begins."""

    text: str
    place: str
    line: int = 1


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    path: Path
    body: Text
    fields: Mapping[str, Any] = field(default_factory=dict)
    # The file and line of each field. An inherited one stands in the parent's file.
    places: Mapping[str, tuple[str, int]] = field(default_factory=dict)

    def place_of(self, name: str) -> tuple[str, int]:
        return self.places.get(name, (str(self.path), 1))

    def header(self, model: type[Header]) -> Header:
        try:
            return model.model_validate(self.fields)
        except ValidationError as error:
            problems = []
            for each in error.errors():
                name = str(each["loc"][0])
                unknown = each["type"] == "extra_forbidden"
                what = f"no such field; use {', '.join(model.model_fields)}" if unknown else None
                file, line = self.place_of(name)
                problems.append(f"{file}:{line}: {name}: {what or each['msg']}")
            raise InputError(*problems) from error


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_SOURCE_CHARS + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read ({error.strerror}).") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8. Save it in that encoding.") from error
    if len(text) > MAX_SOURCE_CHARS:
        raise InputError(f"{path}: a template may hold {MAX_SOURCE_CHARS:,} characters.")
    return text


def read_source(path: Path) -> Source:
    return parse_source(read_text(path), path)


def parse_source(text: str, path: Path) -> Source:
    if not text.startswith("---"):
        return Source(path.stem, path, Text(text, str(path)))
    match = _HEADER.match(text)
    if match is None:
        raise InputError(f"{path}:1: the header never ends. Close it with a line of ---.")
    fields, lines = _parse_header(match[1], path)
    body = Text(text[match.end() :], str(path), match[0].count("\n") + 1)
    places = {name: (str(path), line) for name, line in lines.items()}
    return Source(str(fields.pop("name", path.stem)), path, body, fields, places)


def _parse_header(text: str, path: Path) -> tuple[dict[str, Any], dict[str, int]]:
    # With the opening --- as an empty line, YAML counts lines as the file does.
    text = "\n" + text
    try:
        depth = 0
        for event in yaml.parse(text, yaml.SafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_HEADER_DEPTH or isinstance(event, yaml.AliasEvent):
                raise InputError(f"{path}: a header may hold no aliases and no deep nesting.")
        root, fields = yaml.compose(text, yaml.SafeLoader), yaml.safe_load(text)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", error)
        raise InputError(f"{path}:{mark.line + 1 if mark else 1}: bad YAML: {problem}") from error
    if root is None:
        return {}, {}
    if not isinstance(fields, dict):
        raise InputError(f"{path}:2: the header must be lines of `field: value`.")
    lines: dict[str, int] = {}
    for key, _ in root.value:
        if key.value in lines:
            raise InputError(f"{path}:{key.start_mark.line + 1}: {key.value} is given twice.")
        lines[key.value] = key.start_mark.line + 1
    return fields, lines


def by_name(sources: Iterable[Source]) -> dict[str, Source]:
    """Names are told apart without regard to case."""
    found: dict[str, Source] = {}
    for source in sources:
        other = found.setdefault(source.name.lower(), source)
        if other is not source:
            raise InputError(
                f"{source.path}: {other.path} is also named {source.name}. Rename one."
            )
    return found


def read_folder(folder: Path) -> list[Source]:
    return [read_source(path) for path in sorted(folder.glob("[!.]*.jinja"))]


def look_up(name: str, known: Mapping[str, Source], kind: str) -> Source:
    """A template by its name, or by the path of its file."""
    if name.lower() in known:
        return known[name.lower()]
    if name.endswith(".jinja"):
        return read_source(Path(name))
    close = get_close_matches(name.lower(), known, n=1)
    hint = f" Did you mean {known[close[0]].name}?" if close else ""
    raise InputError(
        f"No {kind} is named {name!r}.{hint} `quizharness templates list` has them all."
    )


def inherit(child: Source, parent: Source) -> Source:
    """The parent gives the fields that the child leaves out, and the body if it has none."""
    fields = {**parent.fields, **child.fields}
    variables = [each.fields.get("variables") for each in (parent, child)]
    if isinstance(variables[0], dict) and isinstance(variables[1], dict):
        fields["variables"] = variables[0] | variables[1]
    body = child.body if child.body.text.strip() else parent.body
    return replace(child, body=body, fields=fields, places={**parent.places, **child.places})


def with_ancestors(source: Source, *shelves: Mapping[str, Source]) -> Source:
    """Follow `extends`, looking on each shelf in turn, so that a file can extend what it hides."""
    line = [source]
    while (name := line[-1].fields.get("extends")) is not None:
        named = (shelf.get(str(name).lower()) for shelf in shelves)
        parent = next((each for each in named if each and each not in line), None)
        if parent is None:
            file, number = line[-1].place_of("extends")
            raise InputError(f"{file}:{number}: cannot extend {name!r}: unknown, or a circle.")
        line.append(parent)
    for parent in line[1:]:
        source = inherit(source, parent)
    return source
