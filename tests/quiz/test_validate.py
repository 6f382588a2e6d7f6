import pytest

from quizharness.cli import main
from quizharness.quiz import load_quiz


@pytest.fixture
def validate(capsys):
    def run(*args):
        with pytest.raises(SystemExit) as stop:
            main(["validate", *map(str, args)])
        return stop.value.code, *capsys.readouterr()

    return run


def test_it_shows_how_a_file_was_understood(validate, write):
    status, out, _ = validate(write("q.csv", "question,A,B,answer,by\n\x1b[2J[red]Q,x,y,B,me"))
    assert status == 0
    assert 'answer from "answer" (a letter or label)' in out
    assert 'Fields not used: "by"' in out
    assert "\\x1b[2J[red]Q\n  A. x\n  B. y  [right]" in out


def test_it_lists_all_problems(validate, write):
    status, out, err = validate(write("q.yaml", "questions: [{text: One}, {text: Two}]"))
    assert (status, out) == (2, "")
    assert "question 1" in err
    assert "question 2" in err


def test_an_unusable_image_is_a_problem(validate, write):
    status, _, err = validate(write("q.csv", "question,A,B,image\nQ,x,y,gone.png"))
    assert (status, '"gone.png" is missing' in err) == (2, True)


@pytest.mark.parametrize(
    "text",
    [
        "Question: text,Option #1,Option #2,Answer\nQ,x,y,2",
        "Is it?,x,y,z,A\nOr not?,x,y,z,B",
        "question,correct answer,wrong 1,wrong 2\nQ,x,y,z",
        "question,answer\nQ,12.5",
    ],
)
def test_a_draft_reads_the_file_as_it_was_read_without(validate, write, tmp_path, text):
    data = write("my data/null.csv", text)
    assert validate(data, "--draft", tmp_path / "q.yaml")[0] == 0
    assert load_quiz(tmp_path / "q.yaml").questions == load_quiz(data).questions


def test_a_draft_proposes_a_scale_and_axes_for_bare_statements(validate, write, tmp_path):
    data = write("d.csv", "text,keyed,domain\nOne,plus,N\nTwo,minus,E")
    _, out, _ = validate(data, "--draft", tmp_path / "q.yaml")
    quiz = load_quiz(tmp_path / "q.yaml")
    assert "# A guess" in out
    assert [axis.name for axis in quiz.axes] == ["N", "E"]
    assert quiz.questions[1].options[-1].weights == {"E": -1}


def test_a_draft_leaves_an_ambiguity_to_the_person(validate, write, tmp_path):
    data = write("d.csv", "question,A,B,C,answer\nQ,x,y,z,1")
    assert "# To settle:" in validate(data, "--draft", tmp_path / "q.yaml")[1]
    assert validate(tmp_path / "q.yaml")[0] == 2


def test_a_draft_overwrites_nothing(validate, write):
    draft = write("q.yaml", "mine")
    assert validate(write("d.csv", "question,A,B\nQ,x,y"), "--draft", draft)[0] == 2
    assert draft.read_text() == "mine"
