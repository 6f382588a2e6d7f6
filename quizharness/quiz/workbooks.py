"""Excel workbooks: each visible sheet that holds questions is a table."""

import datetime
import re
import warnings
import zipfile
from contextlib import closing
from pathlib import Path
from typing import Any

from quizharness.errors import InputError, MissingExtra
from quizharness.quiz import limits
from quizharness.quiz.documents import check_rows, check_size
from quizharness.quiz.headers import Line, named_header, table_from_cells, trimmed
from quizharness.quiz.recipe import Recipe
from quizharness.quiz.sections import suggestion
from quizharness.quiz.table import Table, check_columns
from quizharness.quiz.values import brief, listing

_LAST_EXCEL_ROW = 1_048_576
_CURRENCY = re.compile(r"[$€£¥₹]")


def read_workbook(path: Path, recipe: Recipe) -> list[Table]:
    sheets = _sheets(path, recipe.sheet)
    chosen = [name for name, lines in sheets.items() if named_header(lines, recipe) is not None]
    chosen = chosen or list(sheets)[:1]
    if not chosen:
        raise InputError(f"{path}: is empty.")
    tables = []
    for name in chosen:
        place = f"{path}: sheet {brief(name)}" if len(sheets) > 1 else str(path)
        tables.append(table := table_from_cells(place, sheets[name], recipe, "row"))
        table.sheet = name if len(chosen) > 1 else ""
    if others := [name for name in sheets if name not in chosen]:
        tables[0].notes.append(f"Sheets not read: {listing(others)}. `sheet` chooses one.")
    return tables


def _sheets(path: Path, wanted: str | None) -> dict[str, list[Line]]:
    try:
        import openpyxl
    except ImportError:
        raise MissingExtra("excel") from None
    check_size(path, limits.WORKBOOK_BYTES)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
                raise InputError(
                    f"{path}: unpacks to over {limits.WORKBOOK_BYTES // limits.MB} MB, which is "
                    "the limit. Split it."
                )
        with (
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            if wanted and wanted not in book.sheetnames:
                advice = suggestion(wanted, book.sheetnames)
                raise InputError(f"{path}: there is no sheet {brief(wanted)}. {advice}")
            return {
                sheet.title: lines
                for sheet in book.worksheets
                if (sheet.title == wanted if wanted else sheet.sheet_state == "visible")
                and (lines := _lines(path, sheet))
            }
    except InputError:
        raise
    except Exception as error:
        # openpyxl lets through whatever its zip and XML parsers raise.
        raise InputError(f"{path}: is not a readable workbook ({error}). Save it again.") from None


def _lines(path: Path, sheet: Any) -> list[Line]:
    # The stored size is often wrong, and rows past it would be lost.
    sheet.reset_dimensions()
    lines = []
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > _LAST_EXCEL_ROW:
            raise InputError(f"{path}: has a row past Excel's last. Save it again.")
        if cells := trimmed([_shown(path, cell) for cell in row]):
            lines.append((number, cells))
            check_rows(path, len(lines))
            check_columns(str(path), len(cells))
    return lines


def _shown(path: Path, cell: Any) -> str:
    """A cell as its author sees it: Excel keeps a typed 31% as 0.31, and $5 as 5."""
    value = cell.value
    if cell.data_type == "e":
        raise InputError(f"{path}: cell {cell.coordinate} holds the error {value}. Correct it.")
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    style = re.sub(r"\[\$(.*?)(-\w+)?\]|\[.*?\]", r"\1", cell.number_format).split(";")[0]
    if "%" in style:
        return f"{value * 100:.15g}%"
    text = f"{value:.15g}" if isinstance(value, float) else str(value)
    if digits := re.search(r"(0+)(?:\.(0+))?", style):
        places = len(digits[2] or "")
        padded = f"{value:0{len(digits[1]) + places + bool(places)}.{places}f}"
        text = padded if float(padded) == float(text) else text
    if symbol := _CURRENCY.search(style):
        return (
            f"{text} {symbol[0]}" if digits and symbol.start() > digits.end() else symbol[0] + text
        )
    return text
