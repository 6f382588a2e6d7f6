"""Which option a reply chose."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from quizharness.parsing.mentions import Mention, Mentions
from quizharness.parsing.replies import (
    CLOSING,
    OPENING,
    Outcome,
    announcements,
    clause_before,
    is_asserted,
    own_text,
    refuses,
    why_unanswered,
)
from quizharness.readings import Reply

_NO_OPTION = re.compile(rf"{OPENING}(?i:none of|not (?:in|among|listed|one of)|neither|either)\b")
_ENDORSEMENT = re.compile(
    r" is (?:the |my )?(?:(?:only |most )?(?:correct|right|best|closest|final|appropriate)"
    r"(?: (?:answer|option|choice|one))?|answer|choice)(?=[.,!\n*]|\Z| (?:because|since|as)\b)"
)
_LAST_WORD = re.compile(rf"([^\W_]{{1,16}}){CLOSING}\Z")
_NAMES_A_PART = re.compile(r"(?i)\b(?:statement|step|part|point|claim|equation) [(*]{0,3}\Z")
_LISTED = re.compile(r"(?:\b(?:and|or|nor|neither|not)|\b\w[)*]{0,3},) (?:option )?[(*]{0,3}\Z")


@dataclass(frozen=True, slots=True)
class Parsed:
    outcome: Outcome
    slot: int | None = None


def parse_choice(reply: Reply, labels: Sequence[str], options: Sequence[str]) -> Parsed:
    """`labels` and `options` are as they were shown. A reply that names two has chosen none."""
    if reply.finish == "refusal":
        return Parsed("refused")
    text, cut = own_text(reply)
    chosen = next(_choices(Mentions(text, labels, options, cut=cut)), None)
    if chosen is None or chosen.slot is None:
        return Parsed(why_unanswered(reply))
    return Parsed("answered", chosen.slot)


def _choices(mentions: Mentions) -> Iterator[Mention]:
    """What the reply chose, by the surest evidence first."""
    text = mentions.text
    supposed = []
    for announcement in announcements(text):
        named = mentions.at(announcement.end, announced=True)
        if named and announcement.supposed:
            supposed.append(named)
        elif named:
            yield named
        elif _NO_OPTION.match(text, announcement.end) and not announcement.supposed:
            yield Mention(None, announcement.end)
    yield from _agreed(list(_endorsed(mentions)))
    yield from _by_place(mentions)
    yield from _agreed(supposed)


def _agreed(found: Sequence[Mention]) -> Iterator[Mention]:
    if len({mention.slot for mention in found}) == 1:
        yield found[0]


def _endorsed(mentions: Mentions) -> Iterator[Mention]:
    """As in "Option B is correct."."""
    text = mentions.text
    for match in _ENDORSEMENT.finditer(text):
        word = _LAST_WORD.search(text, max(match.start() - 30, 0), match.start())
        slot = mentions.slot_of(word[1]) if word else None
        if word and slot is not None and is_asserted(text, word.start()):
            clause = clause_before(text, word.start())
            if _NAMES_A_PART.search(clause):
                continue
            yield Mention(None if _LISTED.search(clause) else slot, match.end())


def _by_place(mentions: Mentions) -> Iterator[Mention]:
    """An option that opens the reply, or is its last line, unless the reply lists options."""
    text = mentions.text
    starts = [0, *(match.end() for match in re.finditer(r"\n(?!\s)|\n[ \t]{1,8}(?=\S)", text))]
    lines = [mentions.at(start, announced=False) for start in starts]
    first, last = lines[0], lines[-1]
    named = {line.slot for line in lines if line and line.by_label}
    # "B" alone on the first line is a choice, even if the options are gone through after it.
    alone = first and first.by_label and len(text.partition("\n")[0].strip("*()[]$.: ")) == 1
    if len(named) > 1 and not alone:
        return
    if first and (first.by_label or not refuses(text[first.end : first.end + 30])):
        yield first
    if last and last.by_label and not text[last.end :].strip(".*"):
        yield last
