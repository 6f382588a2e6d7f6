"""`quizharness compare`, on runs that a fake endpoint answered."""

import json

import pytest

import quizharness
from quizharness.cli import main
from quizharness.testing import FakeEndpoint, knows, label_biased


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    outdir = tmp_path_factory.mktemp("runs")
    path = outdir / "colours.csv"
    rows = [f"Colour of thing {n}?,red,green,blue,pink,A" for n in range(40)]
    path.write_text("\n".join(["question,A,B,C,D,answer", *rows]))
    quiz = quizharness.load_quiz(path)
    respondents = {"good": knows(quiz), "same": knows(quiz), "lazy": label_biased({"A": 9})}
    found = {}
    for name, respondent in respondents.items():
        with FakeEndpoint("vllm", respondent) as fake:
            result = quizharness.run(path, api=fake.url, outdir=outdir, addname=name, explain=False)
        found[name] = str(result.run.folder)
    return found


def compare(folders, line):
    with pytest.raises(SystemExit) as stopped:
        main(["compare", *(folders.get(word, word) for word in line.split())])
    return stopped.value.code


@pytest.mark.parametrize(
    ("line", "difference", "verdict", "status"),
    [
        ("good lazy", -0.75, None, 0),
        ("good lazy --margin 0.1", -0.75, "fail", 3),
        ("lazy good --margin 0.1", 0.75, "pass", 0),
        ("good same --margin 0.1", 0, "pass", 0),
        ("good same --margin 0.01", 0, "inconclusive", 3),
    ],
)
def test_the_gate_gives_its_json_and_exit_status(
    folders, capsys, line, difference, verdict, status
):
    assert compare(folders, f"{line} --json") == status
    accuracy = json.loads(capsys.readouterr().out)["accuracy"]
    assert (accuracy["difference"], accuracy["verdict"]) == (difference, verdict)
    assert accuracy["interval"][0] < difference < accuracy["interval"][1]
    assert (accuracy["p_value"] < 0.05) == bool(difference)


@pytest.mark.parametrize(
    ("line", "status", "shown"),
    [
        ("good lazy", 0, "McNemar"),
        ("good lazy same", 0, "Ranked by accuracy"),
        ("lazy --expect accuracy=0.26 --tolerance 0.02", 0, "pass"),
        ("lazy --expect accuracy=0.9 --tolerance 0.02", 3, "fail"),
        ("good", 2, "two or more runs"),
        ("good --expect accuracy=1", 2, "go together"),
        ("good --expect accuracy=high --tolerance 0", 2, "not a number"),
        ("good lazy --margin 2", 2, "must be a share"),
    ],
)
def test_each_use_prints_its_result_or_its_remedy(folders, capsys, line, status, shown):
    assert compare(folders, line) == status
    printed = capsys.readouterr()
    assert shown in (printed.err if status == 2 else printed.out)
