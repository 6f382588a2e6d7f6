"""Which number a reply gave."""

import re
from dataclasses import dataclass
from fractions import Fraction

from quizharness.parsing.replies import Outcome, visible, why_unanswered
from quizharness.readings import Reply

_NUMBER = re.compile(r"[\s*$]*(-?\d[\d,]{0,40}(?:\.\d{1,40})?)")


@dataclass(frozen=True, slots=True)
class ParsedNumber:
    outcome: Outcome
    value: str | None = None


def parse_number(reply: Reply) -> ParsedNumber:
    if match := _NUMBER.match(visible(reply.text)):
        return ParsedNumber("answered", match[1].replace(",", ""))
    return ParsedNumber(why_unanswered(reply))


def same_number(a: str, b: str) -> bool:
    return Fraction(a.replace(",", "")) == Fraction(b.replace(",", ""))
