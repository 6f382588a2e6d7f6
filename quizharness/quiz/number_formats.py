"""A workbook's number as its author typed it: Excel keeps 31% as 0.31, $5 as 5 and 1/2 as 0.5."""

import datetime
import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils.datetime import from_excel

# Quoted, escaped or currency text; then padding and colours; then any other character.
_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|[_*].|\[[^\]]*\]|(.)')
_FRACTION = re.compile(r"[?#0]/(?:[?#0]+|([1-9]\d*))")
_ZEROS = re.compile(r"(0+)(?:\.(0+))?")


class _Format(NamedTuple):
    before: str
    digits: str
    after: str
    is_date: bool


@lru_cache(maxsize=256)
def _parse(code: str) -> _Format:
    before = digits = after = ""
    for token in _TOKEN.finditer(code.replace("General", "#")):
        bare = token[4] or ""
        if bare == ";":
            break
        if bare and bare in "0123456789#?.,/Ee+@":
            digits, after = digits + bare, ""
        else:
            text = token[1] or token[2] or token[3] or bare
            before, after = (before, after + text) if digits else (before + text, after)
    return _Format(before.lstrip(), digits, after.rstrip(), is_date_format(code))


def shown(stored: str, code: str, epoch: datetime.datetime) -> str:
    """Never rounded, as a weight of 0.5 must not read as 1."""
    value = float(stored)
    style = _parse(code)
    if style.is_date:
        return _moment(value, code, epoch)
    # A closing comma shows thousands, so its unit does not fit the stored number.
    if code == "General" or not style.digits or style.digits.endswith(","):
        return stored if stored.isdecimal() else f"{value:.15g}"
    if "%" in re.sub(r'"[^"]*"|\\.', "", code):
        value *= 100
    sign = "-" * (value < 0)
    return f"{sign}{style.before}{_digits(abs(value), style.digits)}{style.after}"


def _digits(value: float, pattern: str) -> str:
    text = f"{value:.15g}"
    if slash := _FRACTION.search(pattern):
        fraction = Fraction(value).limit_denominator(999)
        if abs(fraction - value) > 1e-12:
            return text
        below = int(slash[1] or fraction.denominator)
        whole = int(fraction) if slash.start() and pattern[0] != "?" else 0
        above = (fraction - whole) * below
        if not above or above.denominator > 1:
            return text
        return f"{whole or ''} {above}/{below}".lstrip()
    if (zeros := _ZEROS.search(pattern)) and "e" not in pattern.lower():
        places = len(zeros[2] or "")
        padded = f"{value:0{len(zeros[1]) + places + bool(places)}.{places}f}"
        return padded if float(padded) == float(text) else text
    return text


def _moment(value: float, code: str, epoch: datetime.datetime) -> str:
    if is_timedelta_format(code) or value < 1:
        minutes, seconds = divmod(round(value * 86_400), 60)
        clock = f"{minutes // 60}:{minutes % 60:02}"
        return f"{clock}:{seconds:02}" if seconds or "ss" in code.lower() else clock
    return str(from_excel(value, epoch).isoformat(" ")).removesuffix(" 00:00:00")
