"""Several values written in one text: printed lists, labelled options, separated options."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

from quizharness.quiz.values import BadValue, brief

_MARKER = re.compile(r"(?<![^\s,;|?:])([(\[]?)([A-Za-z]|\d{1,2})([.)\]:])(?:\s+|(?<=[)\]]))")
# Only at the start of an option: "a ) x", "A.x", "（A）x" and "A、x".
_LOOSE_LABEL = re.compile(r"([(（]? ?)([A-Za-z]) ?([.)）．、：])\s*")
_LAST_LABEL = re.compile(r"[(\[]?\b(?:[A-Za-z]|\d{1,2})[.)\]:]\s*$")
_HEADING = re.compile(r"\s*\b(?:options|choices|answer choices|answers)\s*:\s*$", re.IGNORECASE)
_OPENING = re.compile(r"^(?:question|q)\s*:\s*", re.IGNORECASE)
_CUE = re.compile(r"\n\s*(?:answer\s*:|the answer is:?)\s*$", re.IGNORECASE)
_DEFAULTDICT = re.compile(r"defaultdict\(<class '\w+'>, (\{.*\})\)", re.DOTALL)
_STRING = re.compile(r"""\s*('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")\s*,?""", re.DOTALL)
_LONGEST_LITERAL = 1_000_000
_MOST_MARKERS = 120

Labelled = tuple[str, list[str], list[str]]


def unprinted(value: Any) -> Any:
    """The list or mapping that a text spells in JSON or Python. Anything else, unchanged."""
    if not isinstance(value, str) or len(text := value.strip()) > _LONGEST_LITERAL:
        return value
    if wrapped := _DEFAULTDICT.fullmatch(text):
        text = wrapped[1]
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return value
    try:
        return json.loads(text, parse_float=str, parse_int=str)
    except (ValueError, RecursionError):
        pass
    try:
        return _string_list(text) or _plain(_literal(text))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return value


def _literal(text: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(text)


def _string_list(text: str) -> list[str] | None:
    """NumPy prints no commas between strings, and Python would join those into one."""
    strings, end = [], 1
    while match := _STRING.match(text, end):
        strings.append(_literal(match[1]) if "\\" in match[1] else match[1][1:-1])
        end = match.end()
    return strings if text[0] == "[" and text[end:].strip() == "]" else None


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value


def is_label_series(labels: Sequence[str]) -> bool:
    upper = [label.upper() for label in labels]
    numbers = [str(number) for number in range(len(labels) + 1)]
    return upper in (list(ascii_uppercase[: len(labels)]), numbers[1:], numbers[:-1])


def without_labels(texts: Sequence[str]) -> tuple[list[str], list[str]] | None:
    """The labels and bare texts of options written as "A) ...", "B) ..."."""
    matches = []
    for text in texts:
        match = _MARKER.match(text) or _LOOSE_LABEL.match(text)
        if not match or match.end() == len(text):
            return None
        matches.append(match)
    labels = [match[2] for match in matches]
    if not is_label_series(sorted(labels, key=lambda label: (len(label), label.upper()))):
        return None
    return labels, [match.string[match.end() :] for match in matches]


def looks_labelled(text: str) -> bool:
    return bool((match := _MARKER.match(text)) and match[2].isalpha())


def split_labelled(text: str, numbered: bool = False) -> Labelled | None:
    """What comes before "(A) ... (B) ...", the labels, and the options."""
    text = _without_end(_CUE, text)
    markers = [m for m in _MARKER.finditer(text) if numbered or not m[2].isdecimal()]
    markers = markers[-_MOST_MARKERS:]
    on_own_line = [m for m in markers if not text[: m.start()].rpartition("\n")[2].strip()]
    for candidates in (on_own_line, markers):
        starts = [index for index, marker in enumerate(candidates) if marker[2] in "Aa1"]
        chain = max((_chain(candidates[start:]) for start in reversed(starts)), key=len, default=[])
        if len(chain) > 1:
            break
    else:
        return None
    ends = [marker.start() for marker in chain[1:]] + [len(text)]
    for marker, end in zip(chain[:-1], ends, strict=False):
        if any(marker.end() <= m.start() < end and _is(m, marker, marker[2]) for m in candidates):
            raise BadValue(
                f"the label {brief(marker[0])} is there twice, so the options cannot be told "
                "apart. Put each option on its own line."
            )
    for stray in candidates[candidates.index(chain[-1]) + 1 :]:
        # Within a line, the "E." of "Robert E. Lee" is no label.
        if _follows(stray[2], chain[-1][2]) and (stray in on_own_line or stray[3] in ")]"):
            raise BadValue(
                f"the label {brief(stray[0])} does not follow from {brief(chain[-1][0])}. Label "
                "the options in one style, leaving none out."
            )
    options = [text[m.end() : end].strip() for m, end in zip(chain, ends, strict=True)]
    if options[0][-1:] in (",", ";", "|") and len({each[-1:] for each in options[:-1]}) == 1:
        options[:-1] = [each[:-1].rstrip() for each in options[:-1]]
    return text[: chain[0].start()], [marker[2] for marker in chain], options


def _follows(label: str, last: str) -> bool:
    if label.isdecimal() or last.isdecimal():
        return label.isdecimal() and last.isdecimal() and 0 < int(label) - int(last) <= 2
    return 0 < ord(label.upper()) - ord(last.upper()) <= 2


def _is(marker: re.Match[str], style: re.Match[str], label: str) -> bool:
    return (marker[1], marker[2], marker[3]) == (style[1], label, style[3])


def _chain(markers: list[re.Match[str]]) -> list[re.Match[str]]:
    chain = markers[:1]
    for marker in markers[1:]:
        last = chain[-1][2]
        if _is(marker, chain[0], str(int(last) + 1) if last.isdecimal() else chr(ord(last) + 1)):
            chain.append(marker)
    return chain


def _without_end(ending: re.Pattern[str], text: str) -> str:
    match = ending.search(text, max(len(text) - 40, 0))
    return text[: match.start()] if match else text


def bare_question(lead: str) -> str:
    """The question, without the "Question:" and "Options:" of the prompt it was part of."""
    return _OPENING.sub("", _without_end(_HEADING, lead)).strip()


def without_repeated_options(text: str, options: Sequence[str]) -> str:
    """Options left in the question would contradict every order but the first."""
    if not options or options[-1] not in text or options[0] not in text:
        return text
    rest = _without_end(_CUE, text)
    for option in reversed(options):
        rest = rest.rstrip(" \t\n,;|") if not rest.rstrip().endswith(option) else rest.rstrip()
        label = _LAST_LABEL.search(
            rest, max(len(rest) - len(option) - 12, 0), len(rest) - len(option)
        )
        if not rest.endswith(option) or not label:
            return text
        rest = rest[: label.start()]
    return bare_question(rest) or text
