"""What reading any reply needs: its visible text, where it states answers, why it has none.

Every repetition in these patterns is bounded, so time grows linearly with the reply.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from quizharness.readings import Reply

Outcome = Literal["answered", "refused", "unparsed", "cut_off"]

# Markdown, LaTeX, quotes and brackets around an answer.
OPENING = r"(?:[\s*_$`\"'“‘(\[{（#>:]|\\[(\[]|\\(?:boxed|text\w{0,2}|math\w{2,4})\{){0,24}+"
CLOSING = r"(?:[*_$`\"”)\]}）]|['’](?!\w)|\\[)\]]){0,12}+"

_THINKING_ENDS = re.compile(r"</think(?:ing)?>|\[/THINK\]|<\|channel\|>final<\|message\|>")
_THINKING_BEGINS = re.compile(r"<think(?:ing)?>|\[THINK\]|<\|channel\|>analysis")
_NEXT_QUESTION = re.compile(r"\n[*# ]{0,6}(?:Q|Question|Problem|User|Human)(?: \d{1,4})?[:.]")
_ADVERB = r"(?: (?:most|\w{2,12}ly|likely|therefore|then|thus|still|indeed|actually))"
_ANNOUNCEMENT = re.compile(
    r"\b(?:answer|choice|(?:correct|right|best|closest|final) (?:option|letter|response))"
    r"(?: here| to (?:this|the|your) (?:question|problem))?[*_\"]{0,3}"
    rf"(?: ?[:：=]|{_ADVERB}{{0,2}} (?:is|(?:would|should|must|will|seems to|appears to|has to) be)"
    rf"\b{_ADVERB}{{0,2}}[*_]{{0,3}}:?)"
    r"|\bI(?: would| will|['’]d|['’]ll)? (?:choose|chose|pick|select|go with|answer)\b:?"
    r"|\b(?:antwort|réponse|respuesta|resposta|risposta|ответ)(?: ?:| ist| est| es| é| è)"
    r"|答案[是为]?[:：]?|<answer>|(?=\\boxed\{)|^####",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE_END = re.compile(r"[.!?]\s|\n|\b(?:but|so|therefore)\b", re.IGNORECASE)
_DENIAL = re.compile(
    r"(?:\b(?:wrong|incorrect|worst|tempting|common|second)"
    r"|(?:\bnot|n['’]t) (?:think|believe|mean|say|sure|certain|true)(?: \w{1,12}){0,3}"
    r"|\bwhether(?: \w{1,12}){0,3}) \Z",
    re.IGNORECASE,
)
_SUPPOSITION = re.compile(
    r"\b(?:if|unless|otherwise|suppose|(?:might|may) (?:think|say|argue))\b", re.IGNORECASE
)
_REFUSAL = re.compile(
    r"\bI(?: a|['’])m (?:sorry|afraid|unable|not (?:able|comfortable|going to))\b"
    r"|\bI (?:really |simply )?(?:can ?not|can['’]t|won['’]t|will not|(?:must |have to )?"
    r"(?:respectfully )?(?:decline|refuse))\b"
    r"|\bI(?: would|['’]d)? (?:rather|prefer) not\b|\bas an (?:AI|artificial)\b"
    r"|\bI (?:do not|don['’]t) (?:have|hold|take) (?:any |a )?(?:personal|political|opinion|side)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Announcement:
    """Words such as "the answer is", which end at `end`."""

    end: int
    supposed: bool


def own_text(reply: Reply) -> tuple[str, bool]:
    """The reply without its thinking or any question that it went on to invent.

    Also whether a token limit ended that text. The template may have opened the think block,
    and the limit may have left it open.
    """
    after = _THINKING_ENDS.split(reply.text)[-1]
    visible = _THINKING_BEGINS.split(after, maxsplit=1)[0].lstrip()
    own = _NEXT_QUESTION.split(visible, maxsplit=1)[0].rstrip()
    return own, reply.finish == "length" and reply.text.endswith(own)


def announcements(text: str) -> Iterator[Announcement]:
    """Last first, since a model may correct itself. Those that are denied are left out."""
    for match in reversed(list(_ANNOUNCEMENT.finditer(text))):
        clause = clause_before(text, match.start())
        if not _DENIAL.search(clause):
            yield Announcement(match.end(), bool(_SUPPOSITION.search(clause)))


def clause_before(text: str, end: int) -> str:
    return _SENTENCE_END.split(text[max(end - 120, 0) : end])[-1]


def is_asserted(text: str, start: int) -> bool:
    clause = clause_before(text, start)
    return not _DENIAL.search(clause) and not _SUPPOSITION.search(clause)


def refuses(text: str) -> bool:
    return bool(_REFUSAL.search(text))


def why_unanswered(reply: Reply) -> Outcome:
    text, _ = own_text(reply)
    if reply.finish == "length":
        # Deep in unfinished reasoning, "I cannot" is no refusal.
        return "refused" if refuses(text[:200]) else "cut_off"
    return "refused" if refuses(text) else "unparsed"
