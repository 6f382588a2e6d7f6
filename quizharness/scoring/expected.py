"""Gating one run on values that were stored earlier."""

import math
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, ValidationError

from quizharness.errors import InputError
from quizharness.runs.record import Run
from quizharness.scoring.accuracy import was_heard
from quizharness.scoring.compare import worst
from quizharness.scoring.comparison_results import Comparison, Expectation, Gate
from quizharness.scoring.summary import summarise


class _StoredScore(BaseModel):
    score: float | None
    strict_score: float | None = None


class _StoredSummary(BaseModel):
    axes: dict[str, _StoredScore] = {}
    accuracy: _StoredScore | None = None


def read_expected(*sources: str) -> dict[str, float]:
    """Each is `NAME=VALUE`, or the path of a summary.json that was kept. The later one wins."""
    return {name: value for source in sources for name, value in _read(source).items()}


def _read(source: str) -> dict[str, float]:
    name, equals, number = source.rpartition("=")
    if equals and not source.endswith(".json"):
        try:
            return {name: float(number)}
        except ValueError:
            raise InputError(f"--expect {source}: {number!r} is not a number.") from None
    remedy = "Give NAME=VALUE, such as accuracy=0.41, or a run's summary.json."
    try:
        stored = _StoredSummary.model_validate_json(Path(source).read_bytes())
    except OSError as error:
        raise InputError(f"--expect {source}: {error.strerror}. {remedy}") from error
    except ValidationError as error:
        raise InputError(f"--expect {source}: not a summary. {remedy}") from error
    scores = {name: axis.score for name, axis in stored.axes.items()}
    if accuracy := stored.accuracy:
        strict = accuracy.strict_score
        scores["accuracy"] = accuracy.score if strict is None else strict
    expected = {name: score for name, score in scores.items() if score is not None}
    if not expected:
        raise InputError(f"--expect {source}: it holds no score. {remedy}")
    return expected


def check_expected(run: Run, expected: Mapping[str, float], tolerance: float) -> Comparison:
    """Each value must lie within `tolerance` of the expected one, in its own units."""
    if (
        not expected
        or not all(map(math.isfinite, [*expected.values(), tolerance]))
        or tolerance < 0
    ):
        raise InputError("Expected values must be finite numbers, and --tolerance 0 or more.")
    summary = summarise(run)
    values = {name: axis.score for name, axis in summary.axes.items()}
    notes = []
    if summary.accuracy:
        values["accuracy"] = summary.accuracy.strict_score
        if "accuracy" in expected and summary.accuracy.strict_score != summary.accuracy.score:
            notes.append("Questions that the model gave no answer to count as wrong here.")
    if unknown := [name for name in expected if name not in values]:
        raise InputError(
            f"--expect: {run.folder} has no {', '.join(unknown)}. "
            f"It has: {', '.join(values) or 'no keys and no axes'}."
        )
    finished = all(map(was_heard, summary.answers.values()))
    if not finished:
        notes.append("The run is unfinished, so it can neither pass nor fail. Run it again.")

    def gate(value: float | None, target: float) -> Gate:
        if value is None or not finished:
            return "inconclusive"
        return "pass" if abs(value - target) <= tolerance + 1e-9 else "fail"

    expectations = tuple(
        Expectation(name, target, tolerance, values[name], gate(values[name], target))
        for name, target in expected.items()
    )
    return Comparison(
        runs=(summary.run,),
        names=(summary.model,),
        questions=summary.questions,
        verdict=worst(each.verdict for each in expectations),
        expectations=expectations,
        notes=tuple(notes),
    )
