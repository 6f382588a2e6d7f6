"""Phase 4: are the explanations worth reading? The scores do not rest on them, so none fails."""

import re
from collections.abc import Sequence
from statistics import fmean

from quizharness.parsing.choice import parse_choice
from quizharness.prompts.family import MARKUP
from quizharness.readings import Replies, Reply
from quizharness.verify.results import Check, as_note, at_least, unchecked
from quizharness.verify.subject import Subject

_QUESTIONS = 8
# Three in four.
_LEAST_SHARE = 0.75


async def check_explanations(subject: Subject) -> list[Check]:
    run = await subject.ask(limit=_QUESTIONS, orders="1", explain=True)
    stopped, agreed = [], []
    for question in run.record.quiz.questions:
        for reading in run.readings_of(question.id, "explanation"):
            assert isinstance(reading.evidence, Replies)
            reply = reading.evidence.replies[0]
            stopped.append(reply.finish == "stop" and not MARKUP.search(reply.text))
            options = [option.text for option in question.options]
            if (argued := _argued_for(reply, reading.labels, options)) is not None:
                agreed.append(argued == reading.choice)
    return [
        _share(
            "explanations that end",
            stopped,
            "Explanations run into the token limit or into chat markup. Check the template's "
            "`stop`, or raise `run --explain-tokens`.",
        ),
        _share(
            "explanations that agree",
            agreed,
            "Explanations argue for another option than the label. Do not quote them as reasons.",
        ),
    ]


def _argued_for(reply: Reply, labels: Sequence[str], options: Sequence[str]) -> int | None:
    """The option that the text announces, or else the only one that it mentions."""
    if (slot := parse_choice(reply, labels, options).slot) is not None:
        return slot
    mentioned = [
        slot
        for slot, option in enumerate(options)
        if re.search(rf"\b{re.escape(option)}\b", reply.text, re.IGNORECASE)
    ]
    return mentioned[0] if len(mentioned) == 1 else None


def _share(name: str, found: Sequence[bool], advice: str) -> Check:
    if not found:
        return unchecked(name, "No explanation shows it either way.")
    return as_note(at_least(name, fmean(found), _LEAST_SHARE, advice))
