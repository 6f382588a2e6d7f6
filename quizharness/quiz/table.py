"""Rows with named fields, whatever format held them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar

from quizharness.errors import InputError
from quizharness.quiz import limits
from quizharness.quiz.names import NAMES, plain
from quizharness.quiz.values import BadValue, Repeated, brief

T = TypeVar("T")
_CONTAINERS = {*NAMES["text"], "meta", "metadata", "doc", "data"}


@dataclass
class Table:
    # How messages name it: the file, and the sheet if there are several.
    place: str
    rows: list[dict[str, Any]]
    # Where each row is in the file, in units of `unit`.
    numbers: Sequence[int]
    unit: str = "row"
    sheet: str = ""
    from_cells: bool = False
    has_header: bool = True
    # Spreadsheet programs split at semicolons where the comma is the decimal mark.
    semicolons: bool = False
    notes: list[str] = field(default_factory=list)
    # By index, what is wrong with a row.
    faults: dict[int, str] = field(default_factory=dict)

    @cached_property
    def names(self) -> list[str]:
        """Every row's fields, with those inside a `question` or `metadata` record as `a.b`."""
        names = []
        for name in dict.fromkeys(chain.from_iterable(self.rows)):
            values = self.column(name) if plain(name) in _CONTAINERS else []
            self.faults |= {
                i: each.complaint() for i, each in enumerate(values) if isinstance(each, Repeated)
            }
            inner = dict.fromkeys(k for each in values if isinstance(each, dict) for k in each)
            names += [f"{name}.{key}" for key in inner] or [name]
        check_columns(self.place, len(names))
        return names

    def column(self, name: str) -> list[Any]:
        if "." not in name:
            return [row.get(name) for row in self.rows]
        return [_nested(row, name) for row in self.rows]

    def each(
        self, read: Callable[..., T], *columns: Sequence[Any], default: T, about: str = ""
    ) -> list[T]:
        """Apply `read` row by row; a row that it rejects gets a fault and the default."""
        results = []
        for index, values in enumerate(zip(*columns, strict=True)):
            try:
                results.append(read(*values))
            except BadValue as error:
                self.faults.setdefault(index, f"{about}{error}")
                results.append(default)
        return results

    def where(self, index: int) -> str:
        return f"{self.place}: {self.unit} {self.numbers[index]}"

    def error(self, message: str) -> InputError:
        return InputError(f"{self.place}: {message}")


def _nested(value: Any, name: str) -> Any:
    if not isinstance(value, dict):
        return None
    if name in value or "." not in name:
        return value.get(name)
    outer, inner = name.split(".", 1)
    return _nested(value.get(outer), inner)


def check_columns(place: str, columns: int) -> None:
    if columns > limits.COLUMNS:
        raise InputError(f"{place}: has over {limits.COLUMNS:,} fields, which is the limit.")


def table_of(place: str, records: Sequence[Any], numbers: Sequence[int], unit: str) -> Table:
    table = Table(place, [], numbers, unit)
    for index, record in enumerate(records):
        if isinstance(record, str):
            record = {"text": record}
        elif isinstance(record, Repeated):
            table.faults[index] = record.complaint()
        elif not isinstance(record, dict):
            table.faults[index] = f"{brief(record)} is not a record with named fields."
            record = {}
        table.rows.append(record)
    return table
