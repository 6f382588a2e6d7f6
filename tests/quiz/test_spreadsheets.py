import csv
import io
import random

import openpyxl
import pytest

from quizharness.errors import InputError
from quizharness.quiz import load_quiz

HEADER = ["question", "option a", "option b", "option c", "answer"]
ROWS = [
    ['Who said "hi", then left?', "Ann; Bo", "1.10", "010", "A"],
    ["Two\nlines, é?", "None", "0,5", "", "B"],
    ["Last one?", "x", "y|z", "N/A", "C"],
]


def contents(quiz):
    return [(q.text, [option.text for option in q.options], q.keys) for q in quiz.questions]


EXPECTED = [(row[0], [cell for cell in row[1:4] if cell], (n,)) for n, row in enumerate(ROWS)]


def test_every_way_of_saving_reads_the_same(load):
    draw = random.Random(0)
    for _ in range(200):
        case = draw.choice([str.upper, str.title, lambda name: f" {name.replace(' ', '_')} "])
        order = draw.sample(range(5), 5)
        grid = [[row[n] for n in order] for row in [list(map(case, HEADER)), *ROWS]]
        grid.insert(draw.randrange(5), draw.choice([[], [""] * 5, [" "]]))
        grid[:0] = draw.choice([[], [["My quiz, 2024"]], [["Question"], [], ["Saved:", "today"]]])
        left, right = [""] * draw.randrange(2), [""] * draw.randrange(3)
        text = io.StringIO()
        csv.writer(
            text,
            delimiter=draw.choice(",;\t|"),
            lineterminator=draw.choice(["\n", "\r\n"]),
            quoting=draw.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
        ).writerows(left + row + right for row in grid)
        saved = text.getvalue().encode(draw.choice(["utf-8", "utf-8-sig"]))
        assert contents(load("q.csv", saved)) == EXPECTED, saved


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("What is it?,Question,Text,Item,A\nAnd this?,x,y,z,B", "What is it?"),
        ("abate,to lessen,to grow,to hide,A\nbrisk,very slow,quick,dull,B", "abate"),
        ("Title\nq1;What is it?;1,5;2,5;3,5;A\nq2;And this?;1;2;3;B", "What is it?"),
    ],
)
def test_no_header(load, text, first):
    quiz = load("law_test.csv", text)
    assert [(len(q.options), q.keys) for q in quiz.questions] == [(3, (0,)), (3, (1,))]
    assert (quiz.questions[0].text, quiz.questions[0].subject) == (first, "law")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("question,A,B,answer\nOne, two?,x,y,A", "line 2: has 5 cells"),
        ('question,A,B,answer\n"One?,x,y,A\nTwo?,x,y,B', "line 2: a quotation mark"),
        ("question,A,B,answer,Answer\nOne?,x,y,A,B", "two columns are named"),
        ("question,A,B,D,answer\nOne?,x,y,z,A", "not one unbroken series"),
        ("question,A,B,C,answer\nOne?,x,,z,B", "line 2: its right option is empty"),
        ("Kysymys,A,B,Vastaus\nYksi?,x,y,A", "fields: {text"),
        ('question,answer\nOne?,"1,234"', "`decimal"),
        ("question,A,B\nCafé?,x,y".encode("cp1252"), "line 2 is not UTF-8"),
        ("question;answer\nOne?;0,5\nTwo?;1.234", "1.234 could be 1234"),
        ("", "is empty"),
    ],
)
def test_what_cannot_be_read_names_its_cause(problems, content, message):
    assert message in problems("q.csv", content)[0]


def test_numbers_in_either_convention(write, load):
    write("d.csv", "question;answer\nOne?;0,5\nTwo?;1.234,5\nThree?;1,234\nTotal;1236,234")
    quiz = load("q.yaml", 'data: d.csv\ndecimal: ","')
    assert [question.number for question in quiz.questions] == ["0.5", "1234.5", "1.234"]
    assert "Skipped the total in line 5." in quiz.source.notes


def test_a_tsv_that_never_quotes(load):
    quiz = load("q.tsv", 'question\tA\tB\tanswer\n"Hi" means?\thello\tbye\tA')
    assert quiz.questions[0].text == '"Hi" means?'


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_a_workbook_reads_like_its_csv(tmp_path):
    workbook(tmp_path / "q.xlsx", Notes=[["Read me"]], Quiz=[["Title"], [], HEADER, *ROWS])
    quiz = load_quiz(tmp_path / "q.xlsx")
    assert contents(quiz) == EXPECTED
    assert 'Sheets not read: "Notes"' in " ".join(quiz.source.notes)


def test_sheets_are_subjects(tmp_path, load):
    workbook(tmp_path / "d.xlsx", Law=[HEADER, ROWS[0]], Art=[HEADER, ROWS[1]])
    questions = load_quiz(tmp_path / "d.xlsx").questions
    assert [(q.id, q.subject) for q in questions] == [("Law/1", "Law"), ("Art/1", "Art")]
    assert contents(load("q.yaml", "data: d.xlsx\nsheet: Art")) == EXPECTED[1:2]


def test_cells_read_as_they_are_shown(tmp_path):
    cells = [(0.31, "0%"), (1.1, "0.00"), (10, "000"), (5, '"$"#,##0'), (0.1 + 0.2, "General")]
    path = tmp_path / "q.xlsx"
    book = workbook(path, Quiz=[["question", *"ABCDE"], ["Q", *(value for value, _ in cells)]])
    for cell, (_, style) in zip(book["Quiz"][2][1:], cells, strict=True):
        cell.number_format = style
    book.save(path)
    assert contents(load_quiz(path))[0][1] == ["31%", "1.10", "010", "$5", "0.3"]
    book["Quiz"]["B2"] = "#REF!"
    book.save(path)
    with pytest.raises(InputError, match="cell B2 holds the error #REF!"):
        load_quiz(path)
