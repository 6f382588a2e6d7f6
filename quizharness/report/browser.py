"""The data of the question browser.

What the list shows and searches is plain JSON. Prompts and each order's readings are many times
larger and needed one question at a time, so they are packed in blocks, each line stored once.
"""

import gzip
import json
import math
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from markupsafe import Markup

from quizharness.quiz.model import Question
from quizharness.readings import Failure, Logprobs, Reading, Replies
from quizharness.report import phrases
from quizharness.report.sections import Entry, Section
from quizharness.scoring.cells import grouped
from quizharness.scoring.changes import same_answer
from quizharness.scoring.results import Answer, OrderAnswer

ANSWERS_IN_A_BLOCK = 500

Json = dict[str, object]


def browser_data(sections: Sequence[Section]) -> Json:
    entries = [entry for section in sections for entry in section.entries]
    questions, asked, first_run = [], [], 0
    for section in sections:
        flipped: dict[int, frozenset[str]] = {}
        for group in section.study.groups:
            flipped |= dict.fromkeys(group.runs, frozenset(group.flipped))
        rivals = _rivals(section)
        for question in section.quiz.questions:
            answers = [entry.summary.answers[question.id] for entry in section.entries]
            row = _question(question) | {
                "answers": [
                    _answer(first_run + index, answer, question.id in flipped[index])
                    for index, answer in enumerate(answers)
                ],
                "disagree": any(_disagree([answers[index] for index in runs]) for runs in rivals),
                "quiz": section.title if len(sections) > 1 else None,
            }
            questions.append(_sparse(row))
            asked.append((question, section.entries))
        first_run += len(section.entries)
    block_size = math.ceil(ANSWERS_IN_A_BLOCK / max(len(each.entries) for each in sections))
    return {
        "runs": [_run(entry) for entry in entries],
        "axes": axis_titles(sections),
        "outcomes": phrases.OUTCOMES,
        "disagree": disagreement_label(sections).lower(),
        "questions": questions,
        "images": _images(question for question, _ in asked),
        "block_size": block_size,
        "blocks": [_block(asked[at : at + block_size]) for at in range(0, len(asked), block_size)],
    }


def script_json(data: Json) -> Markup:
    """With no `<`, no text can end the script element that holds it."""
    return Markup(_compact(data).replace("<", "\\u003c"))


def axis_titles(sections: Sequence[Section]) -> dict[str, str]:
    return {axis.name: phrases.axis_title(axis) for each in sections for axis in each.quiz.axes}


def disagreement_label(sections: Sequence[Section]) -> str:
    """Empty where no question has two runs to disagree on it."""
    if all(section.only for section in sections):
        return ""
    several = any(len(section.study.groups) > 1 for section in sections)
    return "Models disagree" if several else "Runs disagree"


def _rivals(section: Section) -> list[list[int]]:
    """Sets of runs that differ in the model alone, or all the runs if there are no such sets."""
    cells = [entry.cell for entry in section.entries]
    alike = grouped(range(len(cells)), lambda at: replace(cells[at], run="", model=""))
    rivals = [runs for runs in alike.values() if len({cells[at].model for at in runs}) > 1]
    return rivals or [list(range(len(cells)))]


def _disagree(answers: Sequence[Answer]) -> bool:
    given = [each for each in answers if each.outcome == "answered"]
    return not all(same_answer(given[0], each) for each in given[1:])


def _run(entry: Entry) -> Json:
    return {
        "label": entry.label,
        "model": entry.cell.model,
        "method": entry.summary.method,
        "colour": entry.look.colour,
    }


def _question(question: Question) -> Json:
    return {
        "id": question.id,
        "text": question.text,
        "options": [option.text for option in question.options],
        "context": question.context or None,
        "subject": question.subject or None,
        "tags": question.tags or None,
        "keys": question.keys or None,
        "number": question.number,
        "images": {image.mark: image.sha256 for image in question.images} or None,
    }


def _answer(run: int, answer: Answer, flips_with_wording: bool) -> Json:
    return _sparse(
        {
            "run": run,
            "outcome": None if answer.outcome == "answered" else answer.outcome,
            "choice": answer.choice,
            "tied": answer.tied or None,
            "probs": _rounded(answer.probs),
            "mass": None if answer.total_prob is None else _round(answer.total_prob),
            "number": answer.number,
            "wrong": answer.correct is False,
            "flips": answer.flips,
            "reworded": flips_with_wording,
            "added": {name: _round(value) for name, value in answer.added.items()} or None,
            "explanation": answer.explanation,
            "cut_off": answer.explanation_cut_off,
            "note": answer.note,
        }
    )


def _images(questions: Iterable[Question]) -> dict[str, str]:
    images = {image.sha256: image for each in questions for image in each.images if image.data}
    return {
        digest: f"data:{image.media_type};base64,{b64encode(image.data).decode()}"
        for digest, image in images.items()
    }


def _block(asked: Sequence[tuple[Question, Sequence[Entry]]]) -> str:
    lines: dict[str, int] = {}
    questions = [[_evidence(each, question.id, lines) for each in runs] for question, runs in asked]
    content = _compact({"lines": list(lines), "questions": questions})
    return b64encode(gzip.compress(content.encode(), compresslevel=6, mtime=0)).decode()


def _evidence(entry: Entry, question: str, lines: dict[str, int]) -> Json:
    readings = entry.run.readings_of(question)
    results = entry.summary.answers[question].orders
    reasoning = {each.order: each for each in entry.run.readings_of(question, "reasoning")}
    orders = [
        _order(reading, results[index] if index < len(results) else OrderAnswer(reading.order))
        | {
            "prompt": [lines.setdefault(line, len(lines)) for line in reading.prompt.split("\n")],
            "reasoning": _replies(reasoning.get(reading.order)),
        }
        for index, reading in enumerate(readings)
    ]
    free = next(iter(entry.run.readings_of(question, "free")), None)
    return _sparse({"orders": [_sparse(order) for order in orders], "free": _replies(free)})


def _order(reading: Reading, result: OrderAnswer) -> Json:
    evidence = reading.evidence
    return {
        "order": reading.order,
        "labels": reading.labels,
        "probs": _rounded(result.probs),
        "mass": None if result.total_prob is None else _round(result.total_prob),
        "lead_in": (evidence.lead_in or None) if isinstance(evidence, Logprobs) else None,
        "unlisted": result.unlisted or None,
        "failure": evidence.message if isinstance(evidence, Failure) else None,
        "replies": _replies(reading),
    }


def _replies(reading: Reading | None) -> list[Json] | None:
    if reading is None or not isinstance(reading.evidence, Replies):
        return None
    return [
        _sparse({"text": reply.text, "cut_off": reply.finish == "length", "times": times})
        for reply, times in Counter(reading.evidence.replies).most_common()
    ]


def _round(value: float) -> float:
    return float(f"{value:.4g}")


def _rounded(values: Sequence[float] | None) -> list[float] | None:
    return None if values is None else [_round(value) for value in values]


def _sparse(fields: Mapping[str, object]) -> Json:
    return {name: each for name, each in fields.items() if each is not None and each is not False}


def _compact(data: Json) -> str:
    return json.dumps(data, separators=(",", ":"), ensure_ascii=False)
