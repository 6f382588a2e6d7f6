"""What a quiz file may not make us do."""

import gc
import zipfile

import pytest

from quizharness.errors import InputError
from quizharness.quiz import limits, load_quiz

DATA = "question,A,B,answer\nSecret?,x,y,A"


@pytest.fixture
def outside(write, picture, tmp_path):
    write("private/data.csv", DATA)
    write("private/photo.png", picture())
    write("quiz-2/data.csv", DATA)
    (tmp_path / "quiz").mkdir()
    (tmp_path / "quiz/link").symlink_to(tmp_path / "private")
    return tmp_path / "private"


@pytest.mark.parametrize("folder", ["../private", "link", "link/../private", "{outside}"])
@pytest.mark.parametrize(
    "text",
    [
        "data: {folder}/data.csv",
        "data: {folder}",
        "questions: [{{text: Q, options: [x, y], images: {folder}/photo.png}}]",
        "- {{question: Q, options: [x, y], image: {folder}/photo.png}}",
        "questions: [{{text: Q, options: [x, y]}}]\nreferences: {folder}/data.csv",
    ],
)
def test_a_quiz_cannot_reach_outside_its_folder(problems, outside, folder, text):
    found = problems("quiz/q.yaml", text.format(folder=folder.format(outside=outside)))
    assert "leads outside" in found[0]
    assert "Secret" not in " ".join(found)


def test_a_sibling_folder_with_a_longer_name_is_outside(problems, outside):
    assert "leads outside" in problems("quiz/q.yaml", "data: ../quiz-2/data.csv")[0]


def test_a_link_in_a_folder_of_files_cannot_either(outside, tmp_path):
    (tmp_path / "quiz/data.csv").symlink_to(outside / "data.csv")
    with pytest.raises(InputError, match="leads outside"):
        load_quiz(tmp_path / "quiz")


@pytest.mark.parametrize("name", ["data.csv", "../private/data.csv"])
def test_the_user_can_allow_a_folder(load, outside, monkeypatch, name):
    monkeypatch.setenv("QUIZHARNESS_DATA", str(outside))
    assert load("quiz/q.yaml", f"data: {name}").questions[0].text == "Secret?"


def test_an_oversized_file_is_refused_unread(write):
    path = write("big.csv", b"")
    with path.open("wb") as file:
        file.truncate(limits.TEXT_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 256 MB"):
        load_quiz(path)


def test_a_workbook_that_unpacks_too_far(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 100_000)
    with zipfile.ZipFile(tmp_path / "q.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 200_000)
    with pytest.raises(InputError, match="unpacks to over"):
        load_quiz(tmp_path / "q.xlsx")


@pytest.mark.parametrize("name", ["q.json", "q.yaml"])
@pytest.mark.parametrize("depth", [32, 33, 50_000])
def test_deep_nesting(problems, name, depth):
    assert ("nested more than 32" in problems(name, "[" * depth + "]" * depth)[0]) == (depth > 32)


@pytest.mark.parametrize(("copies", "message"), [(9, "expands aliases"), (1, "nested more than")])
def test_alias_bombs(problems, copies, message):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * copies)}]" for n in range(1, 60)]
    assert message in problems("q.yaml", "\n".join(["a0: &a0 []", *levels]))[0]


@pytest.mark.parametrize(
    ("text", "message"), [("&a [*a]", "no finished"), ("- !!python/name:len x", "has the tag")]
)
def test_yaml_builds_nothing_but_plain_values(problems, text, message):
    assert message in problems("q.yaml", text)[0]


@pytest.mark.parametrize(
    ("name", "content"), [("q.jsonl", ["Q"] * 9), ("q.json", ["Q"] * 9), ("q.csv", "text\n" * 9)]
)
def test_too_many_rows(problems, monkeypatch, name, content):
    monkeypatch.setattr(limits, "ROWS", 5)
    assert "over 5 rows" in problems(name, content)[0]


def test_a_flood_of_problems_is_cut_short_and_counted(problems):
    found = problems("q.yaml", "questions:\n" + "- text: Q\n" * 250)
    assert (len(found), found[-1]) == (201, "There are 50 more problems.")
    assert gc.isenabled()
