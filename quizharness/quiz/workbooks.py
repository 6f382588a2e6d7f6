"""Excel workbooks: each visible sheet that holds questions is a table."""

import zipfile
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

from quizharness.errors import InputError, MissingExtra
from quizharness.quiz import limits
from quizharness.quiz.documents import check_size, check_unpacked
from quizharness.quiz.headers import named_header, table_from_cells
from quizharness.quiz.recipe import Recipe
from quizharness.quiz.sections import suggestion
from quizharness.quiz.table import Table
from quizharness.quiz.values import brief, listing

if TYPE_CHECKING:
    from quizharness.quiz.xlsx import Sheet

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(SyntaxError, LookupError, ValueError, TypeError, ArithmeticError),
)


def read_workbook(path: Path, recipe: Recipe) -> list[Table]:
    sheets = _sheets(path, recipe.sheet)
    chosen = [name for name in sheets if named_header(sheets[name].lines, recipe) is not None]
    chosen = chosen or list(sheets)[:1]
    if not chosen:
        raise InputError(f"{path}: is empty.")
    tables = []
    for name in chosen:
        place = f"{path}: sheet {brief(name)}" if len(sheets) > 1 else str(path)
        tables.append(table := table_from_cells(place, sheets[name].lines, recipe, "row"))
        table.sheet = name if len(chosen) > 1 else ""
        if hidden := sheets[name].hidden_rows:
            table.notes.append(f"{hidden} hidden row(s) of {brief(name)} are read like the rest.")
    if others := [name for name in sheets if name not in chosen]:
        tables[0].notes.append(f"Sheets not read: {listing(others)}. `sheet` chooses one.")
    return tables


def _sheets(path: Path, wanted: str | None) -> "dict[str, Sheet]":
    try:
        import openpyxl  # noqa: F401
    except ImportError:
        raise MissingExtra("excel") from None
    from quizharness.quiz.xlsx import Workbook

    check_size(path, limits.WORKBOOK_BYTES)
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            check_unpacked(str(path), size, limits.WORKBOOK_BYTES)
            book = Workbook(str(path), archive)
            if wanted and wanted not in book.sheets:
                advice = suggestion(wanted, book.sheets)
                raise InputError(f"{path}: there is no sheet {brief(wanted)}. {advice}")
            visible = [name for name, (_, shown) in book.sheets.items() if shown]
            names = [wanted] if wanted else visible
            return {name: sheet for name in names if (sheet := book.read(name)).lines}
    except _DAMAGE as error:
        raise InputError(f"{path}: is not a readable workbook ({error}). Save it again.") from None
