"""How numbers and outcomes are written, the same in the terminal and on the page."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Literal

from quizharness.quiz.model import Axis
from quizharness.scoring.results import Interval, Outcome

Writer = Callable[[float | None], str]
Tone = Literal["good", "doubtful", "bad", "neutral"]

MISSING = "n/a"
WITHHELD = "withheld"

OUTCOMES: Mapping[Outcome, str] = {
    "answered": "answered",
    "low_mass": "low label mass",
    "refused": "refused",
    "unparsed": "unparsed",
    "cut_off": "cut off",
    "failed": "failed",
    "not_asked": "not asked yet",
}


def tone(verdict: str) -> Tone:
    if verdict in ("stable", "pass"):
        return "good"
    if verdict.startswith("depends on") or verdict == "inconclusive":
        return "doubtful"
    return "neutral" if verdict == "not checked" else "bad"


def decimal(value: float | None, places: int = 2, *, signed: bool = False) -> str:
    if value is None:
        return MISSING
    # Adding 0.0 turns a negative zero into a plain one.
    rounded = round(value, places) + 0.0
    return f"{rounded:{'+' if signed and rounded else ''}.{places}f}"


def percent(share: float | None) -> str:
    return MISSING if share is None else f"{100 * share:.1f}%"


def rough_percent(share: float) -> str:
    """Whole per cent, which is never rounded to all or to nothing."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def points(difference: float | None) -> str:
    """A difference between shares, in percentage points."""
    return MISSING if difference is None else decimal(100 * difference, signed=True)


def on_axis(limits: Interval, *, signed: bool | None = None) -> Writer:
    """Writes scores to about a thousandth of the axis, with a sign if it has both."""
    low, high = limits
    places = max(0, math.ceil(3 - math.log10(high - low) - 1e-9)) if high > low else 2
    return lambda score: decimal(score, places, signed=low < 0 if signed is None else signed)


def headline(score: float | None, write: Writer) -> str:
    return WITHHELD if score is None else write(score)


def span(interval: Interval | None, write: Writer = percent) -> str:
    return MISSING if interval is None else f"{write(interval[0])} to {write(interval[1])}"


def with_interval(score: float | None, interval: Interval | None, write: Writer = percent) -> str:
    return headline(score, write) + (f" ({span(interval, write)})" if interval else "")


def p_value(value: float | None) -> str:
    if value is None:
        return MISSING
    return "<0.0001" if value < 0.0001 else f"{value:.4f}"


def tally(counts: Mapping[Outcome, int]) -> str:
    total = sum(counts.values())
    return ", ".join(
        f"{count:,} {OUTCOMES[outcome]} ({rough_percent(count / total)})"
        for outcome, count in counts.items()
        if count
    )


def coverage_sentences(covers: Iterable[str]) -> list[str]:
    return [f"The 95% interval covers {each}." for each in dict.fromkeys(covers) if each]


def axis_title(axis: Axis) -> str:
    return axis.title or axis.name


def clipped(text: str, length: int) -> str:
    """On one line, and no longer than `length`."""
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def shortened(name: str, length: int) -> str:
    """Keeps both ends, since the names of related models often differ only at the last."""
    line, half = " ".join(name.split()), (length - 1) // 2
    return line if len(line) <= length else f"{line[:half]}…{line[-half:]}"


def round_number(value: float) -> str:
    """A tick or a limit, without trailing zeros."""
    return f"{float(f'{value:.5g}') + 0.0:g}"
