"""Which number a reply gave."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from quizharness.parsing.replies import (
    CLOSING,
    OPENING,
    Outcome,
    announcements,
    own_text,
    why_unanswered,
)
from quizharness.readings import Reply

_POWERS = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_NUMBER = re.compile(
    r"(?<![\w.])(?P<sign>[-−])?(?:\\?[$€£¥] ?(?P<late_sign>[-−])?)?"
    r"(?:(?:(?P<whole>\d{1,30}) ?(?=\\|(?<= )))?"
    r"(?:\\[dt]?frac\{(?P<above>\d{1,30})\}\{(?P<below>\d{1,30})\}"
    r"|(?P<top>\d{1,30})/(?P<bottom>\d{1,30}))"
    r"|(?P<digits>(?:\d{1,3}(?:(?:,|\{,\}|\\,|,\\!)\d{3}){1,10}|\d{1,60})(?:\.\d{1,60})?|\.\d{1,60})"
    r"(?:[eE](?P<power>[-+]?\d{1,3})| ?(?:[x×*]|\\times) ?10\^\{?(?P<tens>-?\d{1,3})\}?"
    rf"| (?P<scale>{'|'.join(_POWERS)})\b)?)(?!\d)"
)
_LEAD = re.compile(rf"{OPENING}(?:(?:about|approximately|exactly|[a-z] ?=|[≈~]){OPENING})?")
# The number is only part of something: a sum, a range, a time, a power, or one of two.
_GOES_ON = re.compile(
    rf"{CLOSING}(?: ?(?:[-–+x×*/÷^=]|\\(?:times|cdot|div))| (?:or|to|and)) ?[\\$({{]{{0,3}}\d"
    r"|[:,.]\d| \d|[²³π√]| ?\\(?:pi|sqrt)"
)
# A reply that opens with a numbered list, or with "16 eggs less 3", opens with its working.
_WORKING = re.compile(
    r"1[.)] (?s:.){0,2000}?\n\s{0,8}2[.)] |[$\d.,]{1,30}(?: [a-z]{2,20}){1,8} \$?\d"
)
_SENTENCE = re.compile(r"(?:[^\n.]|\.(?=\d)){0,200}")


@dataclass(frozen=True, slots=True)
class ParsedNumber:
    outcome: Outcome
    # As a plain decimal, or as a fraction such as "3/4".
    value: str | None = None


def parse_number(reply: Reply) -> ParsedNumber:
    """The number that is announced, that opens the reply, or that is the only one in it."""
    if reply.finish == "refusal":
        return ParsedNumber("refused")
    text, cut = own_text(reply)
    unanswered = why_unanswered(reply)
    starts = [each.end for each in announcements(text) if not each.supposed]
    if not _WORKING.match(text):
        starts.append(0)
    number = next((found for start in starts if (found := _number_at(text, start))), None)
    if number is None and unanswered == "unparsed":
        number = _only_number(text)
    # A token limit may have fallen between two digits.
    if number is None or (cut and text[number.end() :] in ("", ".", ",")):
        return ParsedNumber(unanswered)
    value = None if _GOES_ON.match(text, number.end()) else _value(number)
    return ParsedNumber(unanswered) if value is None else ParsedNumber("answered", value)


def same_number(a: str, b: str) -> bool:
    """Whether two numbers are equal, however written: "1,000.0" and "1000", "1/2" and "0.5"."""
    first, second = _exact(a), _exact(b)
    return a == b if first is None or second is None else first == second


def _exact(text: str) -> Fraction | None:
    number = _NUMBER.fullmatch(text.strip().removeprefix("+").removesuffix("%"))
    value = _value(number) if number else None
    return None if value is None else Fraction(value)


def _number_at(text: str, start: int) -> re.Match[str] | None:
    """Of an equation, its last side."""
    lead = _LEAD.match(text, start)
    number = _NUMBER.search(text, start, lead.end() + 200) if lead else None
    if lead is None or number is None or number.start() > lead.end():
        return None
    sentence = _SENTENCE.match(text, number.end())
    if sentence and "=" in sentence[0] and _GOES_ON.match(text, number.end()):
        result = sentence.start() + sentence[0].rindex("=") + 1
        return _NUMBER.search(text, result, sentence.end()) or number
    return number


def _only_number(text: str) -> re.Match[str] | None:
    numbers = _NUMBER.finditer(text)
    first = next(numbers, None)
    return None if next(numbers, None) else first


def _value(number: re.Match[str]) -> str | None:
    sign = "-" if number["sign"] or number["late_sign"] else ""
    if number["digits"] is None:
        below = int(number["below"] or number["bottom"])
        above = int(number["above"] or number["top"]) + int(number["whole"] or 0) * below
        return str(Fraction(f"{sign}{above}/{below}")) if below else None
    digits = re.sub(r"[^\d.]", "", number["digits"])
    power = number["power"] or number["tens"] or _POWERS.get(number["scale"], 0)
    return format(Decimal(f"{sign}{digits}e{power}"), "f")
