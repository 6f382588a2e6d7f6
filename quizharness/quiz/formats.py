"""Choosing a file's reader by its extension, and finding the records in a document."""

from pathlib import Path
from typing import Any

from quizharness.errors import InputError
from quizharness.quiz.arrow import read_parquet
from quizharness.quiz.delimited import read_delimited
from quizharness.quiz.documents import check_rows, read_json, read_yaml
from quizharness.quiz.names import NAMES, plain
from quizharness.quiz.recipe import Recipe
from quizharness.quiz.table import Table, table_of
from quizharness.quiz.values import Repeated, brief, listing
from quizharness.quiz.workbooks import read_workbook

DOCUMENTS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), read_json),
    **dict.fromkeys((".yaml", ".yml"), read_yaml),
}
SUFFIXES = (*DOCUMENTS, ".csv", ".tsv", ".xlsx", ".parquet")
_RECORD_LISTS = ("questions", "items", "examples", "data", "results", "rows", "records")

Values = list[tuple[int, Any]]


def read_values(path: Path) -> Values:
    """The top-level values of a JSON, JSON Lines or YAML file, each with its line."""
    values = [each for each in DOCUMENTS.get(path.suffix.lower(), read_yaml)(path) if each[1] != ""]
    if not values:
        raise InputError(f"{path}: is empty.")
    return values


def read_document(path: Path) -> Any:
    """A JSON or YAML file as lists, dicts and text. Pass it to `Section` to check it."""
    first, *others = read_values(path)
    if others:
        raise InputError(f"{path}: line {others[0][0]} starts a second document. Keep one.")
    return first[1]


def read_tables(path: Path, recipe: Recipe) -> list[Table]:
    suffix = path.suffix.lower()
    if suffix in DOCUMENTS:
        return [table_from_values(path, read_values(path), recipe)]
    if suffix in (".csv", ".tsv"):
        return [read_delimited(path, recipe)]
    if suffix == ".xlsx":
        return read_workbook(path, recipe)
    if suffix == ".parquet":
        return [read_parquet(path)]
    raise InputError(f"{path}: cannot tell its format. Save it as one of {' '.join(SUFFIXES)}.")


def read_rows(path: Path) -> list[dict[str, Any]]:
    """Any table's rows by field name, for files that hold something other than questions."""
    tables = read_tables(path, Recipe())
    if faults := [f"{t.where(index)}: {why}" for t in tables for index, why in t.faults.items()]:
        raise InputError(*faults)
    return [row for table in tables for row in table.rows]


def table_from_values(path: Path, values: Values, recipe: Recipe) -> Table:
    one_a_line = path.suffix.lower() in (".jsonl", ".ndjson") and isinstance(values[0][1], dict)
    if len(values) > 1 or one_a_line:
        lines, records = zip(*values, strict=True)
        return table_of(str(path), records, lines, "line")
    found = values[0][1]
    notes: list[str] = []
    if isinstance(found, dict):
        found, notes = _records_in(path, found, recipe.records)
    if not isinstance(found, list):
        raise InputError(f"{path}: holds {brief(found)} where a list of questions should be.")
    check_rows(path, len(found))
    table = table_of(str(path), found, range(1, len(found) + 1), "record")
    table.notes += notes
    return table


def _records_in(path: Path, document: dict[str, Any], wanted: str | None) -> tuple[Any, list[str]]:
    """One record, a wrapper around a list of them, or records by id."""
    if isinstance(document, Repeated):
        raise InputError(f"{path}: {document.complaint()}")
    settings = "questions" in document and document.keys() & {"axes", "scale", "multipliers"}
    if wanted is None and (settings or isinstance(document.get("data"), str)):
        raise InputError(f"{path}: is a quiz file with its own settings. Run it by itself.")
    lists = [name for name, value in document.items() if value and isinstance(value, list | dict)]
    usual = [name for name in lists if plain(name) in _RECORD_LISTS]
    if wanted is None and not usual:
        if any(plain(name) in NAMES["text"] for name in document):
            return [document], []
        if document and all(isinstance(value, dict) for value in document.values()):
            return _by_id(document), []
    candidates = [wanted] if wanted else usual or lists
    if len(candidates) != 1 or candidates[0] not in lists:
        raise InputError(
            f"{path}: cannot tell where the questions are among {listing(document) or 'nothing'}. "
            "Name their list with `records`."
        )
    found = document[name := candidates[0]]
    others = [each for each in document if each != name]
    notes = [f"Read the records in {brief(name)}, and not {listing(others, 6)}."] if others else []
    if isinstance(found, dict):
        found, inner_notes = _records_in(path, found, None)
        notes += inner_notes
    return found, notes


def _by_id(records: dict[str, Any]) -> list[Any]:
    for name, record in records.items():
        record.setdefault("id", name)
    return list(records.values())
