"""JSON and YAML as lists, mappings and text, in which 1.10, 010 and No stay as typed."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from quizharness.errors import InputError
from quizharness.quiz import limits
from quizharness.quiz.values import Null, Repeated, brief

_YAML_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_YAML_NULLS = frozenset({"null", "Null", "NULL", "~", ".nan"})
_YAML_TAGS = {
    f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map")
}
# What a value costs beside its text, so that a bomb of empty lists counts too.
_NODE_BYTES = 16
_TIGHT_HASH = re.compile(r" #[^\s#]")
_TIGHT_COMMA = re.compile(r"\d,\d")
_FLOW_LIST = re.compile(r"\[[^\[\]]*\]")
_TOO_DEEP = f"is nested more than {limits.NESTING} levels deep, which is the limit."


def check_size(path: Path, limit: int) -> None:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    if (size := path.stat().st_size) > limit:
        raise InputError(
            f"{path}: {size // limits.MB} MB is over the limit of {limit // limits.MB} MB for "
            "this format. Split the file."
        )


def check_unpacked(place: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"{place}: unpacks to over {limit // limits.MB} MB, which is the limit. Split it."
        )


def read_text(path: Path, limit: int = limits.TEXT_FILE_BYTES) -> str:
    check_size(path, limit)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f'{path}: line {line} is not UTF-8. Save the file as UTF-8 ("CSV UTF-8" in Excel).'
        ) from None


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) == len(pairs):
        return mapping
    repeated = Repeated(mapping)
    counts = Counter(key for key, _ in pairs)
    repeated.repeats = tuple(key for key, count in counts.items() if count > 1)
    return repeated


_JSON = json.JSONDecoder(
    object_pairs_hook=_mapping,
    parse_float=str,
    parse_int=str,
    parse_constant=lambda name: None if name == "NaN" else name,
)


def read_json(path: Path) -> list[tuple[int, Any]]:
    """Each top-level value with its line: one for JSON, one a line for JSON Lines."""
    text = read_text(path)
    values: list[tuple[int, Any]] = []
    line, counted, end = 1, 0, 0
    while (start := json.decoder.WHITESPACE.match(text, end).end()) < len(text):  # type: ignore[attr-defined]
        line += text.count("\n", counted, start)
        counted = start
        try:
            value, end = _JSON.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}: line {error.lineno}, column {error.colno} is not JSON ({error.msg})."
            ) from None
        except RecursionError:
            raise InputError(f"{path}: line {line} {_TOO_DEEP}") from None
        values.append((line, value))
        check_rows(path, len(values))
    if _levels([value for _, value in values]) > limits.NESTING:
        raise InputError(f"{path}: {_TOO_DEEP}")
    return values


def _levels(values: list[Any]) -> int:
    levels = 0
    parents: list[Any] = [values]
    while parents := [
        child
        for parent in parents
        for child in (parent.values() if isinstance(parent, dict) else parent)
        if type(child) is not str and isinstance(child, list | dict)
    ]:
        levels += 1
    return levels


def check_rows(path: Path | str, rows: int) -> None:
    if rows > limits.ROWS:
        raise InputError(f"{path}: has over {limits.ROWS:,} rows, which is the limit. Split it.")


def read_yaml(path: Path) -> list[tuple[int, Any]]:
    """Each document with its line."""
    text = read_text(path, limits.YAML_FILE_BYTES)
    try:
        return _YamlBuilder(path, _YAML_LOADER(text), _cuts(text)).documents()
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}" if error.problem_mark else "it"
        # libyaml looks ahead, and may meet its own limit before ours is reached.
        if "nesting depth" in str(error.problem):
            raise InputError(f"{path}: {place} {_TOO_DEEP}") from None
        raise InputError(
            f"{path}: {place} is not YAML ({error.problem}). Indent with spaces, and put quotes "
            'around a text that holds ": " or starts with a symbol.'
        ) from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: is not YAML ({' '.join(str(error).split())}).") from None


def _cuts(text: str) -> dict[tuple[int, int], str]:
    """By line and column, where YAML would end a text that goes on: "is #1", [1,000, 2,000]."""
    cuts = {}
    for number, line in enumerate(text.splitlines()):
        for match in _TIGHT_HASH.finditer(line) if " #" in line else ():
            cuts[number, match.start()] = match[0][1:]
        for flow in _FLOW_LIST.finditer(line) if _TIGHT_COMMA.search(line) else ():
            for match in _TIGHT_COMMA.finditer(flow[0]) if ", " in flow[0] else ():
                cuts[number, flow.start() + match.start() + 1] = match[0][1:]
    return cuts


@dataclass
class _YamlBuilder:
    """Builds values from the parser's events, which is where a limit can stop it early."""

    path: Path
    loader: Any
    cuts: dict[tuple[int, int], str]
    # With each value, its size and its levels of nesting.
    anchors: dict[str, tuple[Any, int, int]] = field(default_factory=dict)
    size: int = 0
    aliased: int = 0
    # The deepest level reached inside the value being built.
    deepest: int = 0

    def documents(self) -> list[tuple[int, Any]]:
        found = []
        while (event := self.loader.get_event()) is not None:
            if isinstance(event, yaml.NodeEvent):
                found.append((_line(event), self.value(event, 1)))
        return found

    def value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self.alias(event, depth)
        if event.tag and event.tag not in _YAML_TAGS:
            raise self.error(event, f"has the tag {brief(event.tag)}. Put the text in quotes.")
        start, deepest_before = self.size, self.deepest
        self.deepest = 0
        self.size += _NODE_BYTES
        if kind is yaml.ScalarEvent:
            value = event.value
            self.size += len(value)
            if value in _YAML_NULLS and not event.style:
                value = Null(value)
            elif self.cuts and not event.style:
                self.check_whole(event)
        elif depth > limits.NESTING:
            raise self.error(event, _TOO_DEEP)
        else:
            value, self.deepest = [], depth
            while not isinstance(child := self.loader.get_event(), yaml.CollectionEndEvent):
                value.append(self.value(child, depth + 1))
            if kind is yaml.MappingStartEvent:
                value = self.mapping(event, list(zip(value[::2], value[1::2], strict=True)))
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - start, max(self.deepest - depth + 1, 0)
        if deepest_before > self.deepest:
            self.deepest = deepest_before
        return value

    def check_whole(self, event: Any) -> None:
        cut = self.cuts.get((event.end_mark.line, event.end_mark.column))
        # After one word, "#note" is a comment.
        if cut and (cut[1].isdecimal() or " " in event.value):
            advice = "Put the whole text in quotes, or a space after that sign."
            raise self.error(event, f'ends {brief(event.value)} at the "{cut[0]}". {advice}')

    def mapping(self, event: Any, pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
        try:
            mapping = _mapping(pairs)
        except TypeError:
            raise self.error(event, "has braces or brackets as a key. Put it in quotes.") from None
        parents = mapping.pop("<<", [])
        for parent in parents if isinstance(parents, list) else [parents]:
            if not isinstance(parent, dict):
                raise self.error(event, "merges (<<) something that is not a mapping.")
            for key, value in parent.items():
                mapping.setdefault(key, value)
        return mapping

    def alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise self.error(event, f"uses *{event.anchor}, which no finished & anchor defines.")
        value, size, levels = self.anchors[event.anchor]
        self.deepest = max(self.deepest, depth + levels - 1)
        if self.deepest > limits.NESTING:
            raise self.error(event, _TOO_DEEP)
        self.size += size
        self.aliased += size
        if self.aliased > limits.ALIAS_EXPANSION_BYTES:
            limit = limits.ALIAS_EXPANSION_BYTES // limits.MB
            raise self.error(event, f"expands aliases past {limit} MB, which is the limit.")
        return value

    def error(self, event: Any, message: str) -> InputError:
        return InputError(f"{self.path}: line {_line(event)} {message}")


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
