import subprocess
import sys
from dataclasses import replace
from hashlib import sha512
from html import unescape

import pytest

from quizharness.quiz.model import Question, Quiz
from quizharness.report import page
from quizharness.report.browser import browser_data
from quizharness.report.page import build_report, notebook_html
from quizharness.report.sections import sections_of
from quizharness.scoring.summary import summarise
from quizharness.testing import knows


def test_the_command_writes_the_report_and_figures(cli, warm, exam, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("report", warm.run.folder)[:2] == (0, f"{warm.run.folder / 'report.html'}\n")
    assert cli("report", warm.run.folder, exam.run.folder)[:2] == (0, "report.html\n")
    assert (tmp_path / "report.html").read_text("utf-8") == build_report([warm, exam])

    status, out, _ = cli("report", exam.run.folder, "-o", "paper/exam.html", "--figures", "pdf")
    names = [f"paper/figures/exam-{name}.pdf" for name in ("accuracy", "calibration", "subjects")]
    assert (status, out.split()) == (0, ["paper/exam.html", *names])
    assert all((tmp_path / name).read_bytes().startswith(b"%PDF") for name in names)


def test_the_page_names_files_but_not_folders(warm):
    html = build_report([warm])
    assert "tastes.yaml" in html
    assert "someone" not in html and str(warm.run.folder) not in html


def test_the_page_gives_every_verdict_reason_and_note(warm, exam):
    html = unescape(build_report([warm, exam]))
    for axis in warm.summary.axes.values():
        assert all(text in html for text in (axis.verdict, axis.reason, axis.covers))
    assert exam.summary.notes and all(note in html for note in exam.summary.notes)


def test_a_run_with_no_readings_yet(warm):
    run = replace(warm.run, readings={})
    assert "0 of 8 questions answered" in build_report([(run, summarise(run))])


def test_examples_that_prompts_share_are_stored_once(many):
    # Too long, and too varied, for compression alone to notice that they repeat.
    examples = "\n".join(sha512(bytes([n, m])).hexdigest() for n in range(4) for m in range(100))
    readings = {
        name: [replace(each, prompt=f"{examples}\n{each.prompt}") for each in own]
        for name, own in many.run.readings.items()
    }
    longer = build_report([(replace(many.run, readings=readings), many.summary)])
    assert len(longer) - len(build_report([many])) < len(examples)


def test_a_notebook_gets_no_long_list_of_questions(many, monkeypatch):
    assert "What is 52?" in many._repr_html_()
    monkeypatch.setattr(page, "NOTEBOOK_ANSWERS", 52)
    assert "What is 52?" not in notebook_html([many])


def test_a_report_needs_no_slow_library(warm):
    program = (
        "import sys; from quizharness import open_results; "
        "from quizharness.report.page import build_report; "
        "build_report(open_results(sys.argv[1:])); "
        "print(*{'matplotlib', 'scipy', 'torch'} & sys.modules.keys())"
    )
    command = [sys.executable, "-c", program, warm.run.folder]
    assert subprocess.run(command, capture_output=True, check=True).stdout.strip() == b""


@pytest.mark.parametrize(("other", "disagree"), [("42.0", False), ("43", True)])
def test_models_that_write_one_number_differently_agree(ask, other, disagree):
    quiz = Quiz("sums", (Question("product", "What is six times seven?", number="42"),))
    results = [
        ask(
            quiz,
            knows(Quiz("said", (replace(quiz.questions[0], number=number),))),
            f"{name}-chatml",
        )
        for name, number in (("one", "42"), ("two", other))
    ]
    assert [summary.answers["product"].number for _, summary in results] == ["42", other]
    assert ("disagree" in browser_data(sections_of(results))["questions"][0]) == disagree
