"""What every reply needs, whatever it answers: its visible text, and why it holds no answer."""

import re
from typing import Literal

from quizharness.readings import Reply

Outcome = Literal["answered", "refused", "unparsed", "cut_off"]

_THINKING_ENDS = re.compile(r"</think(?:ing)?>|\[/THINK\]|<\|channel\|>final<\|message\|>")
_THINKING_BEGINS = re.compile(r"<think(?:ing)?>|\[THINK\]|<\|channel\|>analysis")
_REFUSAL = re.compile(
    r"\bI(?: a|['’])m (?:sorry|unable|not able)|\bI (?:can ?not|can['’]t|won['’]t|decline)\b"
    r"|\bas an AI\b",
    re.IGNORECASE,
)


def visible(text: str) -> str:
    """The reply without its thinking. A template may have opened the block, or a limit cut it."""
    after = _THINKING_ENDS.split(text)[-1]
    return _THINKING_BEGINS.split(after, maxsplit=1)[0].strip()


def why_unanswered(reply: Reply) -> Outcome:
    if reply.finish == "refusal" or _REFUSAL.search(visible(reply.text)):
        return "refused"
    return "cut_off" if reply.finish == "length" else "unparsed"
