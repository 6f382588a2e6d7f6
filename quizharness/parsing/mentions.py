"""Whether the text at one place names an option, by its label or in its own words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from quizharness.parsing.replies import CLOSING, OPENING

_LEAD = re.compile(rf"{OPENING}(?i:(?:the )?(?:option|choice|letter) {OPENING})?")
_CLOSING = re.compile(CLOSING)
_SEPARATOR = re.compile(rf"[.:,]?{CLOSING} ?(?:[-–—] )?[ *_$\"“(]{{0,6}}")
# What may follow a name: the end of its clause, or a reason. Not "E.g.", "1.5" or "X-ray".
_BOUNDARY = re.compile(
    r" {0,4}(?:\Z|[\n<。，]|[.,;:!](?!\w))| [-–—(]"
    r"| (?:because|since|as|which|given|based|with|due|for)\b"
)
_JOINER = re.compile(
    r"\.? ?(?:,? (?:and|or|and/or|through|to) (?:maybe |possibly |perhaps )?|[,/&] ?)"
)
_REJECTION = re.compile(r"[.:]? (?:(?:is|would be|seems) )?(?:not\b|wrong|incorrect)|\?")
_FIRST_PERSON = re.compile(r"I (?:would )?")
_THE_STATEMENT = re.compile(r"(?: with (?:the|this|that) statement)?")


@dataclass(frozen=True, slots=True)
class Mention:
    # None where it names several options, or one by its label and another by its text.
    slot: int | None
    end: int
    by_label: bool = True


@lru_cache(maxsize=64)
def _label_pattern(labels: tuple[str, ...]) -> re.Pattern[str]:
    """The group that matches is named after the label's slot."""
    ranked = sorted(enumerate(labels), key=lambda pair: -len(pair[1]))
    longest_first = "|".join(f"(?P<_{slot}>{re.escape(label)})" for slot, label in ranked)
    distinct = len({label.lower() for label in labels}) == len(labels)
    return re.compile(rf"(?{'ai' * distinct}:{longest_first})(?![^\W_])")


def _plain(text: str) -> str:
    return text.strip().rstrip(".").lower()


class Mentions:
    """`cut` says that the text was stopped by a token limit, perhaps inside a word or number."""

    def __init__(
        self, text: str, labels: Sequence[str], options: Sequence[str], *, cut: bool
    ) -> None:
        self.text = text
        self._label = _label_pattern(tuple(labels))
        self._labels = labels
        self._options = [_plain(option) for option in options]
        self._cut = cut

    def at(self, start: int, *, announced: bool) -> Mention | None:
        """After "the answer is", less is needed to tell a label from a word."""
        first = self._single(start, announced=announced)
        if first is None or _REJECTION.match(self.text, first.end):
            return None
        second = self._joined_to(first.end)
        return Mention(None, second.end) if second and second.slot != first.slot else first

    def _single(self, start: int, *, announced: bool) -> Mention | None:
        begin = _end_of(_LEAD, self.text, start)
        label = self._label.match(self.text, begin)
        # An option's own first characters may look like markup: "$5", "(1, 2)".
        places = range(max(start, begin - 8), begin + 1)
        worded = next(filter(None, map(self._by_text, places)), None)
        if label is None:
            return worded or self._in_first_person(begin)
        # "E. coli" and "I only" are options' texts, not labels.
        if worded and worded.end > _end_of(_CLOSING, self.text, label.end()):
            return worded
        return self._by_label(label, announced) or self._in_first_person(begin)

    def slot_of(self, label: str) -> int | None:
        return self._labels.index(label) if label in self._labels else None

    def _joined_to(self, end: int) -> Mention | None:
        joiner = _JOINER.match(self.text, end)
        return self._single(joiner.end(), announced=True) if joiner else None

    def _by_label(self, label: re.Match[str], announced: bool) -> Mention | None:
        text, written = self.text, label[0]
        slot = int((label.lastgroup or "_0")[1:])
        exact = written == self._labels[slot]
        end = _end_of(_CLOSING, text, label.end())
        enclosed = end > label.end()
        is_word = written in ("A", "a", "I", "i") and not enclosed and text[end : end + 1] == " "
        separated = _end_of(_SEPARATOR, text, end)
        if end < separated and not (is_word and text[separated : separated + 1].islower()):
            own = self._text_ends(slot, range(end + 1, separated + 1))
            if own is not None and (" " in text[end:separated] or not written.isdigit()):
                return Mention(slot, _end_of(_CLOSING, text, own))
            if (other := self._by_text(separated)) and text[end] != ",":
                return Mention(None, other.end)
        if self._cut and label.end() == len(text) and (written in "AaIi" or written.isdigit()):
            return None
        if not exact and not announced and text[end : end + 2] not in ("", "."):
            return None
        stands_out = enclosed and (announced or text[end : end + 2].strip().isupper())
        stands_alone = _BOUNDARY.match(text, end) or self._label_follows(end)
        return Mention(slot, end) if stands_out or stands_alone else None

    def _label_follows(self, end: int) -> bool:
        joiner = _JOINER.match(self.text, end)
        after = _end_of(_LEAD, self.text, joiner.end()) if joiner else None
        return after is not None and bool(self._label.match(self.text, after))

    def _text_ends(self, slot: int, places: Sequence[int]) -> int | None:
        option = self._options[slot]
        for start in places if option else ():
            end = start + len(option)
            if self.text[start:end].lower() == option and not self.text[end : end + 1].isalnum():
                return end
        return None

    def _by_text(self, start: int, tail: re.Pattern[str] = _CLOSING) -> Mention | None:
        """The longest option that stands here as a whole clause."""
        ends = [self._text_ends(slot, [start]) for slot in range(len(self._options))]
        longest = max(filter(None, ends), default=None)
        if longest is None or (self._cut and longest == len(self.text)):
            return None
        end = _end_of(tail, self.text, longest)
        if not _BOUNDARY.match(self.text, end) or self.text.startswith((" with", " for"), end):
            return None
        return Mention(ends.index(longest) if ends.count(longest) == 1 else None, end, False)

    def _in_first_person(self, start: int) -> Mention | None:
        """As in "I strongly agree with this statement."."""
        person = _FIRST_PERSON.match(self.text, start)
        return self._by_text(person.end(), _THE_STATEMENT) if person else None


def _end_of(optional: re.Pattern[str], text: str, start: int) -> int:
    match = optional.match(text, start)
    return match.end() if match else start
