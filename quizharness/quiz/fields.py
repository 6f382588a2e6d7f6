"""Deciding which of a table's fields plays which role."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product, takewhile
from typing import Any

from quizharness.quiz.names import (
    IMAGE_COLUMN,
    ITEM_CODE,
    NAMES,
    OPTION_COLUMN,
    POINTS_COLUMN,
    SHARE_COLUMN,
    WEIGHT_COLUMN,
    WRONG_COLUMN,
    plain,
    unannotated,
)
from quizharness.quiz.recipe import Recipe
from quizharness.quiz.sections import suggestion
from quizharness.quiz.table import Table
from quizharness.quiz.values import as_text, brief, is_blank, listing

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_ID = re.compile(r"([A-Za-z_-]*\d+|[0-9a-f-]{16,})?")
# Beside the question, fields of these names hold the rest of it.
_LEAD_INS = ("instruction", "body", "stem", "text")
_SEVERAL = ("options", "points", "wrong", "images", "weights", "axis", "tags", "shares", "context")
_SAMPLE = 200


@dataclass
class Fields:
    """By role, the fields or `{field}` templates that fill it."""

    table: Table
    roles: dict[str, tuple[str, ...]] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)

    def __contains__(self, role: str) -> bool:
        return bool(self.roles.get(role))

    def names(self, role: str) -> tuple[str, ...]:
        return self.roles.get(role, ())

    def columns(self, role: str) -> list[list[Any]]:
        return [self._values(name) for name in self.names(role)]

    def column(self, role: str) -> list[Any]:
        return self._values(self.roles[role][0]) if role in self else [None] * len(self.table.rows)

    def cells(self, role: str) -> list[tuple[Any, ...]]:
        """Row by row, the values of a role that several fields may fill."""
        return list(zip(*self.columns(role), strict=True)) or [()] * len(self.table.rows)

    def is_scored(self) -> bool:
        """Whether a field says what answers are worth, or the quiz file says that none does."""
        return bool(
            self.roles.keys() & {"answer", "matching", "points", "weights", "axis", "shares"}
        )

    def unused(self) -> list[str]:
        return [
            name
            for name in self.table.names
            if name not in self.used and not all(map(is_blank, self.table.column(name)))
        ]

    def assign(self, role: str, names: list[str]) -> None:
        if names and role not in self.roles:
            self.roles[role] = tuple(names)
            self.used.update(names)

    def resolve(self, role: str, written: str) -> str:
        """The table's own spelling of a field, or of each field in a template."""
        if written not in self.table.names and _PLACEHOLDER.search(written):
            return _PLACEHOLDER.sub(lambda match: f"{{{self.resolve(role, match[1])}}}", written)
        names = self.table.names
        matches = [name for name in names if name == written or plain(name) == plain(written)]
        if not matches and all(value is None for value in self.table.column(written)):
            raise self.table.error(
                f"has no field {brief(written)} for `fields: {role}`. {suggestion(written, names)}"
            )
        name = written if written in matches or not matches else matches[0]
        self.used.add(name)
        return name

    def _values(self, name: str) -> list[Any]:
        parts = _PLACEHOLDER.split(name)
        if len(parts) == 1 or name in self.table.names:
            return self.table.column(name)

        def fill(*values: Any) -> str:
            filled = parts.copy()
            filled[1::2] = map(as_text, values)
            return "".join(filled) if any(filled[1::2]) else ""

        return self.table.each(fill, *map(self.table.column, parts[1::2]), default="")


def find_fields(table: Table, recipe: Recipe) -> Fields:
    fields = Fields(table)
    for role, names in recipe.fields.items():
        if len(names) > 1 and role not in _SEVERAL:
            raise table.error(f'`fields: {role}` takes one field. Join several as "{{a}} {{b}}".')
        fields.roles[role] = tuple(fields.resolve(role, name) for name in names)
    if not table.has_header:
        _by_position(fields)
        return fields
    _by_name(fields, "text", lambda values: not all(ITEM_CODE.fullmatch(str(v)) for v in values))
    _by_name(fields, "text", lambda values: not all(str(each).isdecimal() for each in values))
    fields.assign("shares", _share_columns(fields, recipe))
    for role in ("matching", "not_matching", "sign", "reversed"):
        _by_name(fields, role)
    _signs_named_key(fields)
    _by_name(fields, "answer")
    axes = {plain(axis) for axis in recipe.axes}
    by_axis = [n for n in _free(fields) if plain(n) in axes or WEIGHT_COLUMN.fullmatch(n)]
    fields.assign("weights", by_axis)
    if "options" not in fields.roles and "wrong" not in fields:
        fields.assign("options", _option_columns(fields))
        _by_name(fields, "options")
        _widen_options(fields)
    if "options" not in fields and "answer" in fields:
        fields.assign("wrong", _wrong_columns(fields))
    if "options" in fields and "answer" not in fields:
        fields.assign("points", _series(fields, POINTS_COLUMN))
    if not by_axis:
        _weights(fields, recipe)
    for role in ("context", "id", "solution", "subject", "tags", "shares", "kind"):
        _by_name(fields, role)
    fields.assign("context", _lead_ins(fields))
    if "shares" in fields:
        _by_name(fields, "group")
    fields.assign("images", _matching(fields, IMAGE_COLUMN))
    return fields


def _free(fields: Fields) -> list[str]:
    return [name for name in fields.table.names if name not in fields.used]


def _matching(fields: Fields, pattern: re.Pattern[str]) -> list[str]:
    return [name for name in _free(fields) if pattern.fullmatch(unannotated(name))]


def _share_columns(fields: Fields, recipe: Recipe) -> list[str]:
    """Share 1, Share 2 and so on, or a survey's table with a column for each step of the scale."""
    by_name = {plain(name): name for name in _free(fields)}
    steps = [plain(option.text) for option in recipe.scale.options] if recipe.scale else []
    if steps and all(step in by_name for step in steps):
        return [by_name[step] for step in steps]
    return _series(fields, SHARE_COLUMN)


def _series(fields: Fields, pattern: re.Pattern[str]) -> list[str]:
    columns = sorted(_matching(fields, pattern), key=lambda n: (len(plain(n)), plain(n)))
    return columns if len(columns) > 1 else []


def _lead_ins(fields: Fields) -> list[str]:
    def adds_to_question(name: str) -> bool:
        pairs = list(zip(fields.column("text"), fields.table.column(name), strict=True))[:_SAMPLE]
        prose = [(str(q), text) for q, text in pairs if isinstance(text, str) and " " in text]
        # One that holds the question is a finished prompt, and may give the answer away.
        return bool(prose) and not any(q and (q in text or text in q) for q, text in prose)

    return [name for name in _free(fields) if plain(name) in _LEAD_INS and adds_to_question(name)]


def _by_name(fields: Fields, role: str, fits: Callable[[list[Any]], bool] = bool) -> None:
    if role in fields.roles:
        return
    exact, annotated = defaultdict(list), defaultdict(list)
    for name in _free(fields):
        exact[plain(name)].append(name)
        annotated[unannotated(name)].append(name)
        if plain(name) not in NAMES[role] and "." in name:
            exact[plain(name.rpartition(".")[2])].append(name)
    for spellings, usual in product((exact, annotated), NAMES[role]):
        found = [
            name
            for name in spellings.get(usual, ())
            if fits([each for each in fields.table.column(name) if not is_blank(each)][:_SAMPLE])
        ]
        if len(found) > 1:
            raise fields.table.error(
                f"{listing(found)} could each be the {role}. Spell the name one way, or choose "
                f"with `fields: {{{role}: ...}}`."
            )
        if found:
            fields.assign(role, found)
            return


def _signs_named_key(fields: Fields) -> None:
    """In a questionnaire, `key` says which way an item counts."""
    for name in _free(fields):
        if plain(name) == "key":
            values = {str(each).strip().lower() for each in fields.table.column(name)}
            if values & {"-", "minus", "-1"} and values <= {"+", "-", "plus", "minus", "1", "-1"}:
                fields.assign("sign", [name])


def _option_columns(fields: Fields) -> list[str]:
    series: dict[tuple[str, bool], list[tuple[int, str]]] = defaultdict(list)
    exact = set(map(plain, _free(fields)))
    for name in _free(fields):
        bare = unannotated(name)
        # "A (French)" beside "A" is a translation.
        if bare in NAMES["options"] or (bare != plain(name) and bare in exact):
            continue
        if match := OPTION_COLUMN.fullmatch(plain(name)) or OPTION_COLUMN.fullmatch(bare):
            numbered = match[2].isdecimal()
            position = int(match[2]) if numbered else ord(match[2]) - ord("a") + 1
            series[match[1], numbered].append((position, name))
    runs = [sorted(each) for each in series.values() if len(each) > 1 and min(each)[0] <= 2]
    if not runs:
        return []
    columns = [name for run in runs for _, name in run]
    positions = [position for position, _ in runs[0]]
    if positions not in ([*range(len(columns))], [*range(1, len(columns) + 1)]):
        raise fields.table.error(
            f"the columns {listing(columns)} are not one unbroken series. List the options' "
            "columns with `fields: {options: [...]}`."
        )
    return columns


def _widen_options(fields: Fields) -> None:
    """A heading "Options" that is merged across several columns names only the first."""
    names, options = fields.table.names, fields.names("options")
    if len(options) == 1:
        following = names[names.index(options[0]) + 1 :]
        unnamed = takewhile(lambda name: re.fullmatch(r"column \d+", name), following)
        filled = sorted({*unnamed} & {*fields.unused()}, key=names.index)
        fields.assign("options", [*fields.roles.pop("options"), *filled])


def _wrong_columns(fields: Fields) -> list[str]:
    columns = _matching(fields, WRONG_COLUMN)
    if plain(fields.names("answer")[0]).startswith("best"):
        return [name for name in columns if plain(name).startswith("best")] or columns
    return columns


def _weights(fields: Fields, recipe: Recipe) -> None:
    # In a benchmark, `domain` is a subject and `weight` is how many points a question is worth.
    if "answer" in fields and not recipe.axes:
        return
    _by_name(fields, "weights", lambda values: bool(values) and not isinstance(values[0], list))
    if recipe.axes or any(role in fields for role in ("weights", "points", "sign", "reversed")):
        _by_name(fields, "axis")


def _by_position(fields: Fields) -> None:
    """The question, its options and the key. Ids or an empty column may come first."""
    free = _free(fields)
    if "answer" not in fields.roles and len(free) > ("text" not in fields):
        fields.assign("answer", [free.pop()])
    for index, name in enumerate(free if "text" not in fields else ()):
        values = [str(each).strip() for each in fields.table.column(name)[:_SAMPLE]]
        if all(map(_ID.fullmatch, values)):
            continue
        # A column of repeats could be a subject or a stock question, so that is left to the user.
        if 2 * len(set(values)) > len(values):
            fields.assign("text", [name])
            free = free[index + 1 :]
        break
    fields.assign("options", free)
