"""The weights that a data file's rows put on the axes."""

import re
from typing import Any

from quizharness.quiz.fields import Fields
from quizharness.quiz.names import WEIGHT_COLUMN, plain
from quizharness.quiz.packed import unprinted
from quizharness.quiz.recipe import Recipe
from quizharness.quiz.values import BadValue, as_number, as_numbers, as_text, brief, is_blank

# How a printed questionnaire marks a reversed item.
REVERSAL_MARK = re.compile(
    r"\s?[(\[](?:r|rev\.?|reversed?(?:[ -](?:scored|coded))?)[)\]]\.?$", re.I
)
_SIGNS = {
    **dict.fromkeys(("plus", "+", "1", "+1", "1.0", "positive", "pos", "forward", "normal"), 1),
    **dict.fromkeys(
        (
            "minus",
            "-",
            "−",
            "–",
            "−1",
            "–1",
            "-1",
            "-1.0",
            "negative",
            "neg",
            "reverse",
            "reversed",
        ),
        -1,
    ),
    "r": -1,
}
_REVERSALS = {
    **dict.fromkeys(("", "0", "0.0", "false", "no", "n", "f"), 1),
    **dict.fromkeys(("1", "1.0", "true", "yes", "y", "t", "r", "x", "reverse", "reversed"), -1),
}


def _sign(value: Any, known: dict[str, int], role: str) -> int:
    if (text := as_text(value).lower()) not in known:
        words = "plus or minus" if role == "sign" else "true or false"
        raise BadValue(f"its {role} field holds {brief(text)}. Write {words}.")
    return known[text]


def find_weights(fields: Fields, recipe: Recipe, texts: list[str]) -> list[dict[str, float]]:
    """Row by row: a mapping, a column for each axis, or an axis with a sign or a weight."""
    if "weights" not in fields and "axis" not in fields and len(recipe.axes) != 1:
        if "sign" in fields or "reversed" in fields:
            raise fields.table.error(
                "its items have a direction but no axis. Name the field with "
                "`fields: {axis: ...}`, or declare one axis under `axes`."
            )
        return [{}] * len(fields.table.rows)
    declared = {plain(axis): axis for axis in recipe.axes}
    marks = [bool(REVERSAL_MARK.search(text[-20:])) for text in texts]
    directed = "sign" in fields or "reversed" in fields
    column_axes = [
        match[1].lower() if (match := WEIGHT_COLUMN.fullmatch(name)) else name
        for name in fields.names("weights")
    ]
    # A single number goes to the row's own axis, or else to the only one.
    one_number = len(column_axes) == 1 and plain(column_axes[0]) not in declared
    only_axis = (
        recipe.axes if len(recipe.axes) == 1 and (directed or one_number or any(marks)) else ()
    )

    def read(
        cells: tuple[Any, ...], named: tuple[Any, ...], sign: Any, flip: Any, marked: bool
    ) -> Any:
        axes = [text for text in map(as_text, named) if text] if named else only_axis
        if not cells:
            weights = dict.fromkeys(axes, 1.0)
        elif isinstance(first := unprinted(cells[0]), dict):
            weights = as_numbers(first, recipe.decimal)
        elif one_number and (named or only_axis):
            weights = dict.fromkeys(axes, as_number(first, recipe.decimal)) if axes else {}
        else:
            weights = {
                axis: as_number(cell, recipe.decimal)
                for axis, cell in zip(column_axes, cells, strict=True)
                if not is_blank(cell)
            }
        direction = _sign(sign, _SIGNS, "sign") if weights and "sign" in fields else 1
        direction *= _sign(flip, _REVERSALS, "reversed")
        if direction < 0 and any(weight < 0 for weight in weights.values()):
            raise BadValue("it is reversed and has a negative weight. Keep one of the two.")
        if marked and direction > 0 and not any(weight < 0 for weight in weights.values()):
            if directed:
                raise BadValue("its text marks it as reversed, and its fields do not. Correct one.")
            direction = -1
        if direction < 0 and not weights:
            raise BadValue("it is reversed, but on no axis. Fill that in on every row.")
        return {
            axis if axis in recipe.axes else declared.get(plain(axis), axis): weight * direction
            for axis, weight in weights.items()
        }

    return fields.table.each(
        read,
        *(fields.cells("weights"), fields.cells("axis")),
        *(fields.column("sign"), fields.column("reversed"), marks),
        default={},
        about="weights: ",
    )
