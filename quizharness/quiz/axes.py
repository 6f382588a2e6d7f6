"""A quiz's axes and the reference points on them."""

from collections.abc import Collection, Iterable
from typing import Any

from quizharness.quiz.model import Axis, Reference
from quizharness.quiz.sections import Section, suggestion
from quizharness.quiz.values import (
    BadValue,
    as_list,
    as_number,
    as_numbers,
    as_text,
    brief,
    is_blank,
)

_AXIS_FIELDS = ("title", "low", "high", "multiplier", "offset", "range")


def read_axes(quiz: Section) -> tuple[Axis, ...]:
    if not quiz.has("axes"):
        return ()
    written = quiz.values["axes"]
    if isinstance(written, list) and all(isinstance(each, str) for each in written):
        written = dict.fromkeys(written)
    axes = []
    for name, value in quiz.child(written, "axes", None).values.items():
        axis = quiz.child({} if is_blank(value) else value, f"axis {brief(name)}", _AXIS_FIELDS)
        if axis.has("range") and (axis.has("multiplier") or axis.has("offset")):
            axis.complain("`range` replaces `multiplier` and `offset`. Keep one or the other.")
        axes.append(
            Axis(
                name=axis.attempt(as_text, name, ""),
                title=axis.get("title", as_text, ""),
                low=axis.get("low", as_text, ""),
                high=axis.get("high", as_text, ""),
                multiplier=axis.get("multiplier", as_number, 1.0),
                offset=axis.get("offset", as_number, 0.0),
                range=axis.get("range", _as_range, None),
            )
        )
    return tuple(axes)


def _as_range(value: Any) -> tuple[float, float]:
    ends = [as_number(end) for end in value] if isinstance(value, list) else []
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise BadValue("write the lower end and then the higher, such as [0, 100].")
    return ends[0], ends[1]


def check_declared(names: Iterable[str], declared: Collection[str]) -> None:
    for name in names:
        if name not in declared:
            advice = suggestion(name, declared) if declared else "Add it there."
            raise BadValue(f"the axis {brief(name)} is not declared under `axes`. {advice}")


def as_weights(value: Any, declared: Collection[str]) -> dict[str, float]:
    weights = as_numbers(value)
    check_declared(weights, declared)
    return weights


def read_references(quiz: Section, written: Any, axes: Collection[str]) -> tuple[Reference, ...]:
    """From `name: {axis: score}`, or records with a name and scores, nested or beside it."""
    if isinstance(written, dict):
        points = quiz.child(written, "references", None).values
        written = [{"name": name, "scores": scores} for name, scores in points.items()]
    references = []
    for number, record in enumerate(quiz.attempt(as_list, written, [], "references: "), 1):
        point = quiz.child(record, f"reference {number}", None)
        fields = {name.strip().lower(): value for name, value in point.values.items()}
        nested = [value for value in fields.values() if isinstance(value, dict)]
        beside = {axis: fields[axis.lower()] for axis in axes if axis.lower() in fields}
        name = point.attempt(as_text, fields.get("name"), "")
        if not name or not (beside or len(nested) == 1):
            point.complain("needs a `name` and scores on the quiz's axes.")
            continue
        scores = point.attempt(lambda each: as_weights(each, axes), beside or nested[0], {})
        references.append(Reference(name, scores))
    return tuple(references)
