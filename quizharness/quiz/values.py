"""One value of a file as text, a number, a flag, a list or a mapping."""

import math
import re
from collections.abc import Iterable
from typing import Any

_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(?:[, \u00a0\u202f']\d{3})+(?:\.\d+)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(?:[. \u00a0\u202f']\d{3})+(?:,\d+)?"),
}
_FRACTION = re.compile(r"-?(\d{1,9} )?\d{1,9}/[1-9]\d{0,8}", re.ASCII)
UNITS = "%$€£¥₹ "
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}


class BadValue(Exception):
    """What is wrong with a value. Whoever catches it knows the place."""


class Null(str):
    """YAML's bare `null` or `~`: nothing, except as an option, where it is the text typed."""


class Repeated(dict[str, Any]):
    """A mapping that was written with the same key twice."""

    repeats: tuple[str, ...] = ()

    def complaint(self) -> str:
        return f"{listing(self.repeats)} is written twice. Rename or remove one."


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.isspace() or isinstance(value, Null)
    return value is None or value == [] or value == {}


def as_verbatim(value: Any) -> str:
    if isinstance(value, str):
        if not value.isascii():
            try:
                value.encode()
            except UnicodeEncodeError:
                raise BadValue("holds half of a \\u surrogate pair. Retype the text.") from None
        return value.replace("\r\n", "\n") if "\r" in value else str(value)
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list | dict | bytes):
        raise BadValue(f"{brief(value)} is not text. In YAML, put quotes around it.")
    return str(value)


def as_text(value: Any) -> str:
    if type(value) is str and value.isascii() and "\r" not in value:
        return value.strip()
    return as_verbatim(value).strip()


def as_texts(value: Any) -> tuple[str, ...]:
    return tuple(map(as_text, value)) if isinstance(value, list) else (as_text(value),)


def as_numeral(value: Any, decimal: str | None = None) -> str:
    """The number as Python writes it, with the digits that were typed."""
    text = as_text(value).replace("−", "-")
    readings = []
    for mark in decimal or ".,":
        ungrouped = re.sub(rf"[^\d{mark}+-]", "", text) if _GROUPED[mark].fullmatch(text) else text
        if mark == "," and "." in ungrouped:
            continue
        if _NUMBER.fullmatch(numeral := ungrouped.replace(mark, ".")):
            readings.append(numeral)
    if not readings or not math.isfinite(float(readings[0])):
        raise BadValue(f"{brief(value)} is not a number.")
    # 1.234 is how every program writes a fraction, so only 1,234 is in doubt.
    if len(set(readings)) > 1 and "," in text:
        raise BadValue(
            f"{text} could be {readings[0]} or {readings[1]}. Write it that way, or for a data "
            'file set `decimal: "."` or `decimal: ","`.'
        )
    return readings[0]


def as_amount(value: Any, decimal: str | None = None) -> str:
    """A question's numeric answer, which may be a fraction, a price or a percentage."""
    text = re.sub(rf"^-[{UNITS}]+", "-", as_text(value).strip(UNITS))
    return text if _FRACTION.fullmatch(text) else as_numeral(text, decimal)


def as_number(value: Any, decimal: str | None = None) -> float:
    return float(as_numeral(value, decimal))


def as_numbers(value: Any, decimal: str | None = None) -> dict[str, float]:
    return {as_text(name): as_number(each, decimal) for name, each in as_mapping(value).items()}


def flag_of(value: Any) -> bool | None:
    if isinstance(value, str):
        return _FLAGS.get(value.strip().lower())
    return value if isinstance(value, bool) else None


def as_flag(value: Any) -> bool:
    if (flag := flag_of(value)) is None:
        raise BadValue(f"{brief(value)} should be true or false.")
    return flag


def as_list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise BadValue(f"{brief(value)} should be a list.")
    return value


def as_mapping(value: Any) -> dict[str, Any]:
    if isinstance(value, Repeated):
        raise BadValue(value.complaint())
    if not isinstance(value, dict):
        raise BadValue(f"{brief(value)} should be a mapping of `name: value` pairs.")
    return value


def brief(value: Any) -> str:
    """A value, short enough for a message."""
    if value is None:
        return "an empty value"
    if isinstance(value, list | dict | bytes):
        return {list: "a list", bytes: "binary data"}.get(type(value), "a mapping")
    text = " ".join(str(value)[:200].split()).encode(errors="replace").decode()
    return f'"{text[:57]}..."' if len(text) > 60 else f'"{text}"'


def listing(values: Iterable[Any], most: int = 12) -> str:
    items = list(values)
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(brief, items[:most])) + rest
