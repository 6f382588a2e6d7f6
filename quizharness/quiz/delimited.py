"""CSV and TSV, with whichever separator the spreadsheet program chose."""

import csv
import io
import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

from quizharness.errors import InputError
from quizharness.quiz import limits
from quizharness.quiz.documents import check_rows, read_text
from quizharness.quiz.headers import (
    LOOKAHEAD,
    Line,
    named_header,
    table_from_cells,
    trimmed,
    usual_width,
)
from quizharness.quiz.recipe import Recipe
from quizharness.quiz.table import Table

_SEPARATOR_HINT = re.compile(r"sep=(.)\n")
_SAMPLE_CHARACTERS = 500_000


def read_delimited(path: Path, recipe: Recipe) -> Table:
    csv.field_size_limit(limits.TEXT_FILE_BYTES)
    text = read_text(path)
    if hint := _SEPARATOR_HINT.match(text):
        separator, text = hint[1], text[hint.end() - 1 :]
    else:
        candidates = "\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|"
        separator = max(candidates, key=lambda each: _fit(text[:_SAMPLE_CHARACTERS], each, recipe))
    try:
        lines = _lines(path, text, separator, '"')
    except InputError:
        # Many TSV writers never quote, so a cell may well start with a quotation mark.
        if separator != "\t":
            raise
        lines = _lines(path, text, separator, None)
    return replace(table_from_cells(str(path), lines, recipe, "line"), semicolons=separator == ";")


def _fit(sample: str, separator: str, recipe: Recipe) -> tuple[int, float]:
    rows = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=separator != "\t")
    lines = [(0, cells) for cells in islice(filter(None, map(trimmed, rows)), LOOKAHEAD)]
    header = named_header(lines, recipe)
    width, count = usual_width(lines)
    return 0 if header is None else len(lines[header][1]), count / len(lines) if width > 1 else 0


def _lines(path: Path, text: str, separator: str, quote: str | None) -> list[Line]:
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator,
        quotechar=quote,
        skipinitialspace=separator != "\t",
        strict=True,
    )
    lines: list[Line] = []
    number = 1
    try:
        for cells in reader:
            if trimmed(cells):
                lines.append((number, cells))
                check_rows(path, len(lines))
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}: line {number}: a quotation mark is not closed where its cell ends ({error}). "
            'Inside a quoted cell, write " as "".'
        ) from None
    return lines
