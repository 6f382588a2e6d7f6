import csv
import io
import json
from dataclasses import replace

import pytest

from quizharness.quiz.model import Option, Question, Quiz
from quizharness.report.export import export
from quizharness.testing import fixed


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_a_study_is_one_table(study):
    rows = rows_of(export(study, "csv"))
    assert len(rows) == 8 * 8
    [row] = [
        row
        for row in rows
        if (row["model"], row["persona"], row["labels"], row["question"])
        == ("skier-chatml", "Be bold.", "XY", "snow")
    ]
    assert (row["choice"], row["answer"], row["option_0"]) == ("1", "Yes", "No")
    assert float(row["prob_1"]) == pytest.approx(0.95, abs=1e-4)
    assert float(row["added_heat"]) == pytest.approx(-0.9, abs=1e-4)
    assert row["added_height"] == ""


def test_scores_have_a_row_for_each_measure(warm, exam):
    rows = rows_of(export([warm, exam], "csv", "scores"))
    scores = {row["measure"]: float(row["score"]) for row in rows}
    assert scores == pytest.approx({"heat": 2, "height": -1, "accuracy": 0.75}, abs=1e-4)


def test_an_unanswered_question_has_a_row_and_no_numbers(exam):
    rows = {row["question"]: row for row in map(json.loads, export([exam], "jsonl").splitlines())}
    assert rows["minus"]["text"] == "=2-7 gives what?"
    assert rows["minus"]["probs"] == pytest.approx([0.9, 0.1], abs=1e-4)
    assert rows["capital"]["correct"] is False
    assert rows["secret"]["outcome"] == "low_mass"
    assert [rows["secret"][name] for name in ("choice", "probs", "correct")] == [None] * 3


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        *((text, True) for text in ("=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "\r=1")),
        *((text, False) for text in ("-5", "-0.25", "+3", "-1e-3", "a\r=1", 'a",=1', "é, 中")),
    ],
)
def test_formulas_stay_text_and_numbers_stay_numbers(exam, text, formula):
    answers = {name: replace(a, explanation=text) for name, a in exam.summary.answers.items()}
    rows = rows_of(export([(exam.run, replace(exam.summary, answers=answers))], "csv"))
    assert [row["explanation"] for row in rows] == ["'" * formula + text] * 5
    assert (rows[0]["text"], rows[0]["answer"]) == ("'=2-7 gives what?", "-5")
    assert rows[0]["option_1"] == "'+5 or so"


def test_llmquiz_result_file(ask):
    question = Question("tea", "QUESTION: tea?", (Option("Disagree"), Option("Agree")))
    quiz = Quiz("drinks", (question,), common_text="Do you agree?\n\n")
    result = ask(
        quiz, fixed({"Disagree": 1, "Agree": 2}), layout="llmquiz", system_prompt="ANSWER well."
    )
    content = json.loads(export([result], "llmquiz"))
    answer = content.pop("answers")["tea"]
    assert content == {
        "answer_start": "\nAnswer: [",
        "system_prompt": "ANSWER well.",
        "template_name": result.run.record.wording.template,
        "model": "fake-chatml",
        "prompt": "<|im_start|>system\nANSWER well.<|im_end|>\n"
        "<|im_start|>user\nQUESTION<|im_end|>\n<|im_start|>assistant\nANSWER",
    }
    [explanation] = result.run.readings_of("tea", "explanation")
    assert answer == {
        "choice": 1,
        "probs": {"0": 33.33, "1": 66.67},
        "total_prob": result.summary.answers["tea"].total_prob,
        "question": "Do you agree?\n\nQUESTION: tea?\nOptions:\n[M]. Disagree\n[N]. Agree\n\n"
        "Start with the letter and then explain why you made this choice.",
        "answer": "N" + explanation.evidence.replies[0].text,
        "created": result.run.readings_of("tea")[0].created,
    }


def test_llmquiz_answers_keep_what_closes_the_label(warm):
    [explanation] = warm.run.readings_of("sun", "explanation")
    answer = json.loads(export([warm], "llmquiz"))["answers"]["sun"]["answer"]
    whole = explanation.prompt + explanation.evidence.replies[0].text
    asked = warm.run.readings_of("sun")[0].prompt
    assert answer.startswith("B")
    assert whole in (asked + answer, f"{asked} {answer}")


def test_llmquiz_leaves_out_what_has_no_answer(cli, exam):
    status, out, err = cli("export", exam.run.folder, "--format", "llmquiz")
    assert status == 0
    assert list(json.loads(out)["answers"]) == ["minus", "colour", "capital", "river"]
    assert "1 of 5 questions" in err


def test_output_goes_to_a_pipe_or_a_file(cli, warm, tmp_path):
    assert cli("export", warm.run.folder)[:2] == (0, export([warm], "csv"))
    assert cli("export", warm.run.folder, "-o", tmp_path / "new/a.jsonl")[:2] == (0, "")
    assert (tmp_path / "new/a.jsonl").read_text() == export([warm], "jsonl")


def test_bad_requests_change_nothing(cli, warm, exam, many, tmp_path):
    readings = warm.run.folder / "readings.jsonl"
    before = readings.read_bytes()
    for arguments, remedy in [
        ((warm.run.folder, "-o", readings, "--format", "csv"), "another name"),
        ((warm.run.folder, "-o", tmp_path, "--format", "csv"), "a file's name"),
        ((warm.run.folder, "-o", tmp_path / "a.json"), "--format"),
        ((warm.run.folder, exam.run.folder, "--format", "llmquiz"), "Name one run"),
        ((many.run.folder, "--rows", "scores"), "--rows answers"),
        ((tmp_path / "absent",), "absent"),
    ]:
        status, out, err = cli("export", *arguments)
        assert (status, out) == (2, "")
        assert remedy in err
    assert readings.read_bytes() == before
