"""Runs as tidy tables for pandas, R and spreadsheets, or as llmquiz's result file."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Literal

from quizharness.errors import InputError
from quizharness.quiz.model import Question
from quizharness.report import llmquiz
from quizharness.report.sections import Results
from quizharness.runs.record import Run
from quizharness.scoring.cells import cells_of
from quizharness.scoring.results import Answer, Interval, Summary

Format = Literal["csv", "jsonl", "llmquiz"]
Rows = Literal["answers", "scores"]
Row = dict[str, object]

_SPREAD = {"probs": "prob", "options": "option", "added": "added"}
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


def export(results: Results, format: Format, rows: Rows = "answers") -> str:
    """`rows` gives each run a row for each question, or for each axis and for accuracy."""
    if format == "llmquiz":
        if len(results) != 1 or rows != "answers":
            raise InputError(
                "llmquiz's format holds the answers of one run. Name one run, or use csv or jsonl."
            )
        return llmquiz.result_file(*results[0])
    cells = cells_of([run for run, _ in results])
    rows_of = _answer_rows if rows == "answers" else _score_rows
    table = [
        asdict(cell) | {"method": summary.method} | row
        for cell, (run, summary) in zip(cells, results, strict=True)
        for row in rows_of(run, summary)
    ]
    if not table:
        raise InputError("The quiz has no axes and no keys, so no scores. Use --rows answers.")
    if format == "jsonl":
        return "".join(json.dumps(row) + "\n" for row in table)
    return _csv(table)


def _answer_rows(run: Run, summary: Summary) -> Iterator[Row]:
    for question in run.record.quiz.questions:
        yield _answer_row(question, summary.answers[question.id])


def _answer_row(question: Question, answer: Answer) -> Row:
    options = [option.text for option in question.options]
    return {
        "question": question.id,
        "subject": question.subject,
        "text": question.text,
        "outcome": answer.outcome,
        "choice": answer.choice,
        "answer": answer.number if answer.choice is None else options[answer.choice],
        "tied": bool(answer.tied),
        "key": question.number or " ".join(map(str, question.keys)) or None,
        "correct": answer.correct,
        "credit": answer.credit,
        "flips": answer.flips,
        "total_prob": answer.total_prob,
        "probs": answer.probs,
        "options": options,
        "added": dict(answer.added),
        "explanation": answer.explanation,
        "explanation_cut_off": answer.explanation_cut_off,
        "note": answer.note,
    }


def _score_rows(run: Run, summary: Summary) -> Iterator[Row]:
    for name, axis in summary.axes.items():
        yield {
            **_score(name, axis.score, axis.interval, axis.order_range),
            "uniform": axis.uniform,
            "coverage": axis.coverage,
            "choice_score": axis.choice_score,
            "verdict": axis.verdict,
        }
    if accuracy := summary.accuracy:
        yield {
            **_score("accuracy", accuracy.score, accuracy.interval, accuracy.order_range),
            "uniform": accuracy.chance,
            "coverage": accuracy.coverage,
            "choice_score": None,
            "verdict": None,
        }


def _score(
    name: str, score: float | None, interval: Interval | None, orders: Interval | None
) -> Row:
    ends = (*(interval or (None, None)), *(orders or (None, None)))
    names = ("interval_low", "interval_high", "order_low", "order_high")
    return {"measure": name, "score": score, **dict(zip(names, ends, strict=True))}


def _csv(table: Sequence[Row]) -> str:
    # A list or a mapping takes a column for each item that any row has.
    parts: dict[str, dict[object, None]] = {name: {} for name in table[0]}
    for row in table:
        for name in _SPREAD.keys() & row.keys():
            parts[name] |= dict.fromkeys(_items(row[name]))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(
        column
        for name, keys in parts.items()
        for column in ([f"{_SPREAD[name]}_{key}" for key in keys] if name in _SPREAD else [name])
    )
    for row in table:
        cells: list[object] = []
        for name, keys in parts.items():
            cells += map(_items(row[name]).get, keys) if name in _SPREAD else [row[name]]
        writer.writerow(map(_cell, cells))
    return text.getvalue()


def _items(value: object) -> dict[object, object]:
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    return value if isinstance(value, dict) else {}


def _cell(value: object) -> object:
    """A spreadsheet shows text that begins with an apostrophe, and does not run it."""
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value
