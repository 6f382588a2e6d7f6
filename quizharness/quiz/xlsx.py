"""The cells of an xlsx file.

openpyxl's streaming reader takes three times as long, and does not tell of merged cells, hidden
rows or formulas that were never calculated. Each of those changes what a row means.
"""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from string import digits
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.cell import column_index_from_string, range_boundaries
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH
from openpyxl.utils.escape import unescape

from quizharness.errors import InputError
from quizharness.quiz.documents import check_rows
from quizharness.quiz.headers import Line, trimmed
from quizharness.quiz.number_formats import shown
from quizharness.quiz.table import check_columns


@dataclass
class Sheet:
    lines: list[Line] = field(default_factory=list)
    hidden_rows: int = 0


class Workbook:
    def __init__(self, place: str, archive: ZipFile) -> None:
        self.place = place
        self.archive = archive
        main = self.part("officeDocument", "") or ""
        book = fromstring(archive.read(main))
        self.main, self.space = main, book.tag.removesuffix("workbook")
        from_1904 = any(e.get("date1904") in ("1", "true") for e in book.iterfind("{*}workbookPr"))
        self.epoch = MAC_EPOCH if from_1904 else WINDOWS_EPOCH
        parts = self.parts("worksheet", main)
        # By name, each sheet's part of the archive, and whether it is visible.
        self.sheets = {
            sheet.attrib["name"]: (parts[value], sheet.get("state", "visible") == "visible")
            for sheet in book.iterfind("{*}sheets/{*}sheet")
            for name, value in sheet.items()
            if name.endswith("}id") and value in parts
        }

    def parts(self, kind: str, owner: str) -> dict[str, str]:
        folder, name = posixpath.split(owner)
        links = fromstring(self.archive.read(posixpath.join(folder, "_rels", f"{name}.rels")))
        return {
            link.attrib["Id"]: posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
            for link in links
            if link.attrib["Type"].endswith(f"/{kind}") and (target := link.get("Target"))
        }

    def part(self, kind: str, owner: str) -> str | None:
        return next(iter(self.parts(kind, owner).values()), None)

    def elements(self, part: str | None, *names: str) -> Iterator[Element]:
        if part is None:
            return
        tags = {self.space + name for name in names}
        with self.archive.open(part) as file:
            for _, element in iterparse(file):
                if element.tag in tags:
                    yield element
                    element.clear()

    @cached_property
    def strings(self) -> list[str]:
        return list(map(self.text, self.elements(self.part("sharedStrings", self.main), "si")))

    @cached_property
    def formats(self) -> dict[str, str]:
        """By style, its number format."""
        codes = {str(number): code for number, code in BUILTIN_FORMATS.items()}
        numbers: list[str] = []
        for group in self.elements(self.part("styles", self.main), "numFmts", "cellXfs"):
            if group.tag.endswith("numFmts"):
                codes |= {each.attrib["numFmtId"]: each.attrib["formatCode"] for each in group}
            else:
                numbers = [each.get("numFmtId", "0") for each in group]
        return {str(style): codes.get(number, "General") for style, number in enumerate(numbers)}

    def text(self, string: Element) -> str:
        """Plain, or in runs of several fonts. A reading aid (rPh) is no part of it."""
        plain = f"{self.space}t"
        text = string.findtext(plain) or "".join(
            [run.findtext(plain) or "" for run in string.findall(f"{self.space}r")]
        )
        return unescape(text) if "_x" in text else text

    def read(self, name: str) -> Sheet:
        sheet, merged, number = Sheet(), [], 0
        for row in self.elements(self.sheets[name][0], "row", "mergeCell"):
            if area := row.get("ref"):
                merged.append(area)
                continue
            number = int(row.get("r", number + 1))
            if cells := self.cells(name, row):
                sheet.lines.append((number, cells))
                sheet.hidden_rows += row.get("hidden") in ("1", "true")
                check_rows(self.place, len(sheet.lines))
        _fill_down(sheet.lines, merged)
        return sheet

    def cells(self, sheet: str, row: Element) -> list[str]:
        cells: list[str] = []
        column = 0
        for cell in row:
            address = cell.get("r")
            column = column_index_from_string(address.rstrip(digits)) if address else column + 1
            if text := self.value(sheet, cell):
                if column != len(cells) + 1:
                    check_columns(self.place, column)
                    cells += [""] * (column - 1 - len(cells))
                cells[column - 1 : column] = (text,)
        return trimmed(cells)

    def value(self, sheet: str, cell: Element) -> str:
        kind = cell.get("t", "n")
        if kind == "inlineStr":
            string = cell.find(f"{self.space}is")
            return "" if string is None else self.text(string)
        value = cell.findtext(f"{self.space}v") or ""
        if kind == "s" and value:
            return self.strings[int(value)]
        if kind == "e":
            raise self.error(sheet, cell, f"holds the error {value}. Correct it.")
        if not value:
            if kind != "str" and cell.find(f"{self.space}f") is not None:
                advice = "Open the workbook in a spreadsheet program, and save it."
                raise self.error(sheet, cell, f"holds a formula without its result. {advice}")
            return ""
        if kind == "n":
            return shown(value, self.formats.get(cell.get("s", "0"), "General"), self.epoch)
        return str(value == "1") if kind == "b" else str(unescape(value))

    def error(self, sheet: str, cell: Element, message: str) -> InputError:
        return InputError(f'{self.place}: sheet "{sheet}": cell {cell.get("r")} {message}')


def _fill_down(lines: list[Line], merged: list[str]) -> None:
    """A passage or a subject that is merged down several rows belongs to each of them."""
    places = {number: index for index, (number, _) in enumerate(lines)} if merged else {}
    for area in merged:
        column, top, _, bottom = range_boundaries(area)
        text = lines[places[top]][1][column - 1 : column] if top in places else []
        if not any(text):
            continue
        for index in range(places[top] + 1, len(lines)):
            number, cells = lines[index]
            # Some programs keep a copy in every merged cell.
            if number > bottom or any(cells[column - 1 : column]):
                break
            cells += [""] * (column - len(cells))
            cells[column - 1 : column] = text
