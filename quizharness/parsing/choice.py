"""Which option a reply chose."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from quizharness.parsing.replies import Outcome, visible, why_unanswered
from quizharness.readings import Reply


@dataclass(frozen=True, slots=True)
class Parsed:
    outcome: Outcome
    slot: int | None = None


def parse_choice(reply: Reply, labels: Sequence[str], options: Sequence[str]) -> Parsed:
    """`labels` and `options` are as they were shown."""
    text = visible(reply.text)
    label = "|".join(map(re.escape, labels))
    stated = re.findall(rf"(?i:answer(?: is|:))[\s*(\[$]{{0,8}}({label})(?!\w| [a-z])", text)
    opening = re.match(rf"[*(\[$]*({label})(?:[*)\]$.:\n]|$)", text)
    if stated or opening:
        return Parsed("answered", labels.index(opening[1] if opening else stated[-1]))
    named = [s for s, option in enumerate(options) if option.lower() == text.lower().strip(".")]
    return Parsed("answered", named[0]) if len(named) == 1 else Parsed(why_unanswered(reply))
