import datetime
import zipfile

import openpyxl
import pytest
from openpyxl.utils.datetime import MAC_EPOCH

from quizharness.errors import InputError
from quizharness.quiz import load_quiz
from quizharness.quiz.formats import read_rows

HEADER = ["Question", "A", "B", "Answer"]


@pytest.fixture
def saved(tmp_path):
    def save(rows, change=lambda sheet: None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        change(book.active)
        book.save(tmp_path / "q.xlsx")
        return tmp_path / "q.xlsx"

    return save


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    change(parts)
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)


@pytest.mark.parametrize(
    ("value", "style", "text"),
    [
        (0.07, "0%", "7%"),
        (0.125, "0.00%", "12.50%"),
        (31, '0"%"', "31%"),
        (0.5, "# ?/?", "1/2"),
        (1.5, "# ?/?", "1 1/2"),
        (1.5, "?/?", "3/2"),
        (0.5, "# ?/8", "4/8"),
        (5, '0 "kg"', "5 kg"),
        (5, 'General" m"', "5 m"),
        (-5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "-$5.00"),
        (5, "#,##0.00\\ [$€-407]", "5.00 €"),
        (5_000_000, '0.0,,"M"', "5000000"),
        (0.5, "0", "0.5"),
        (2.5, "0.00E+00", "2.5"),
        (True, "General", "True"),
        (datetime.datetime(2024, 1, 31), "d-mmm", "2024-01-31"),
        (datetime.time(3, 4), "h:mm", "3:04"),
        (datetime.timedelta(hours=25), "[h]:mm:ss", "25:00:00"),
        ("one_x000D_two", "@", "one\rtwo"),
    ],
)
def test_a_cell_reads_as_it_was_typed(saved, value, style, text):
    path = saved(
        [["name", "cell"], ["x", value]], lambda s: setattr(s["B2"], "number_format", style)
    )
    assert read_rows(path) == [{"name": "x", "cell": text}]


def test_dates_counted_from_1904(saved):
    rows = [["name", "cell"], ["x", datetime.datetime(2024, 1, 31)]]
    path = saved(rows, lambda sheet: setattr(sheet.parent, "epoch", MAC_EPOCH))
    assert read_rows(path)[0]["cell"] == "2024-01-31"


def test_a_merged_passage_belongs_to_each_of_its_rows(saved):
    rows = [
        ["Passage", *HEADER],
        *([text, f"{n}th?", "x", "y", "A"] for n, text in enumerate(["P", None, None])),
    ]
    quiz = load_quiz(saved(rows, lambda sheet: sheet.merge_cells("A2:A3")))
    assert [question.context for question in quiz.questions] == ["P", "P", ""]


def test_a_header_of_two_rows(saved):
    rows = [["Question", "Options", None, "Answer"], [None, "A", "B"], ["One?", "x", "y", "B"]]
    path = saved(rows, lambda sheet: [*map(sheet.merge_cells, ("A1:A2", "B1:C1", "D1:D2"))])
    [question] = load_quiz(path).questions
    assert ([option.text for option in question.options], question.keys) == (["x", "y"], (1,))


def test_hidden_rows_are_read_and_noted(saved):
    rows = [HEADER, ["One?", "x", "y", "A"], ["Two?", "x", "y", "B"]]
    quiz = load_quiz(saved(rows, lambda sheet: setattr(sheet.row_dimensions[3], "hidden", True)))
    assert len(quiz.questions) == 2 and "1 hidden row(s)" in quiz.source.notes[0]


def test_a_formula_without_its_result_is_no_empty_cell(saved):
    with pytest.raises(InputError, match="cell D2 holds a formula without its result"):
        load_quiz(saved([["Question", *"ABC", "Answer"], ["Sum?", 1, 2, "=1+2", "A"]]))


def test_shared_strings_fonts_and_results_as_excel_stores_them(saved):
    space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/sharedStrings"

    def change(parts):
        links = "xl/_rels/workbook.xml.rels"
        link = f'<Relationship Id="s" Type="{kind}" Target="sharedStrings.xml"/></Relationships>'
        parts[links] = link.join(parts[links].split("</Relationships>"))
        parts["xl/sharedStrings.xml"] = (
            f'<sst xmlns="{space}"><si><t>name</t></si><si><r><t>ce</t></r><r><t>ll</t></r>'
            "<rPh><t>aid</t></rPh></si></sst>"
        )
        parts["xl/worksheets/sheet1.xml"] = (
            f'<worksheet xmlns="{space}"><sheetData><row><c t="s"><v>0</v></c><c t="s"><v>1</v></c>'
            '</row><row><c t="str"><f>A1</f><v>x</v></c><c><f>1+2</f><v>3</v></c></row>'
            "</sheetData></worksheet>"
        )

    rewrite(path := saved([[1]]), change)
    assert read_rows(path) == [{"name": "x", "cell": "3"}]


@pytest.mark.parametrize("part", ["xl/workbook.xml", "xl/worksheets/sheet1.xml", "_rels/.rels"])
@pytest.mark.parametrize("damage", [dict.pop, lambda parts, name: parts.update({name: "<a"})])
def test_a_damaged_workbook(saved, part, damage):
    rewrite(path := saved([HEADER]), lambda parts: damage(parts, part))
    with pytest.raises(InputError, match="is not a readable workbook"):
        load_quiz(path)
