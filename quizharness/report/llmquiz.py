"""A run as llmquiz's result file, for the scripts that read those."""

import json
import logging

from quizharness.readings import Reading, Replies
from quizharness.runs.record import Run
from quizharness.scoring.results import Summary

log = logging.getLogger("quizharness")


def result_file(run: Run, summary: Summary) -> str:
    answers = {}
    for name, answer in summary.answers.items():
        # The format cannot say "no answer", and its readers would score whatever stood there.
        if answer.choice is None or answer.probs is None:
            continue
        first = run.readings_of(name)[0]
        answers[name] = {
            "choice": answer.choice,
            "probs": {index: round(100 * prob, 2) for index, prob in enumerate(answer.probs)},
            "total_prob": answer.total_prob,
            "question": _user_turn(first, run.record.wording.outline),
            "answer": _reply(run, first, answer.choice),
            "created": first.created,
        }
    if left_out := summary.questions - len(answers):
        log.warning(
            "%d of %d questions have no chosen option and are left out; csv and jsonl list them.",
            left_out,
            summary.questions,
        )
    wording = run.record.wording
    content = {
        "answers": answers,
        "answer_start": wording.opening,
        "system_prompt": wording.system_prompt,
        "template_name": wording.template,
        "model": run.record.model,
        "prompt": wording.outline,
    }
    return json.dumps(content, indent=4, ensure_ascii=False) + "\n"


def _user_turn(reading: Reading, outline: str) -> str:
    """The prompt without the markup that the outline has around QUESTION."""
    before, _, after = outline.rpartition("QUESTION")
    closing = after.rpartition("ANSWER")[0].rstrip()
    turn = reading.prompt.removeprefix(before)
    if closing and closing in turn:
        turn = turn.rpartition(closing)[0]
    return turn.strip()


def _reply(run: Run, first: Reading, choice: int) -> str:
    """All that follows the opening: the label, whatever closes it, and the explanation."""
    label = first.labels[first.order.index(choice)] if first.labels else ""
    for reading in run.readings_of(first.question, "explanation"):
        if reading.choice == choice and isinstance(reading.evidence, Replies):
            text = reading.evidence.replies[0].text
            if run.record.wording.opening and reading.prompt.startswith(first.prompt):
                return (reading.prompt.removeprefix(first.prompt) + text).lstrip()
            # Where a reply cannot be continued, the explanation is a turn of its own.
            return f"{label}. {text.lstrip()}" if label else text
    return label
