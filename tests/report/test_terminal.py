import io
import re
import sys
from dataclasses import replace

import pytest
from rich.cells import cell_len

from quizharness.report.comparison import print_comparison
from quizharness.report.terminal import print_study, print_summary
from quizharness.scoring.compare import compare
from quizharness.scoring.comparison_results import ProtocolDifference
from quizharness.scoring.study import analyse
from quizharness.testing import refuses


@pytest.fixture(autouse=True)
def plain_pipe(monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.delenv("FORCE_COLOR", raising=False)


def words(capsys):
    return " ".join(capsys.readouterr().out.split())


def test_an_axis_is_a_bar_between_its_poles(warm, capsys):
    print_summary(*warm)
    lines = capsys.readouterr().out.splitlines()
    at = lines.index(f"Heat  +2.000  {warm.summary.axes['heat'].verdict}")
    bar, below = lines[at + 1 : at + 3]
    assert re.fullmatch(r"  Cold -4 ├─+●─+┤ 4 Hot", bar)
    start, length = bar.index("├"), bar.index("┤") - bar.index("├")
    assert (bar.index("●") - start) / length == 0.75
    assert (below.index("▲") - start) / length == 0.5


def test_a_keyed_run_shows_accuracy_and_what_went_unanswered(exam, capsys):
    print_summary(*exam)
    out = words(capsys)
    # Wilson's interval for 3 of 4.
    assert "Accuracy 75.0%" in out and "30.1% to 95.4%" in out
    assert "Coverage: 80%" in out
    assert f"secret: low label mass {exam.summary.answers['secret'].note}" in out
    assert "90% █████████· -5 (key)" in out
    assert exam.summary.notes and all(note in out for note in exam.summary.notes)


def test_a_withheld_score_has_no_mark(ask, tastes, capsys):
    print_summary(*ask(tastes, refuses))
    out = words(capsys)
    assert "Heat withheld too little answered" in out
    assert "and 3 more" in out
    assert "●" not in out


def test_a_study_shows_each_model(study, capsys):
    runs = [result.run for result in study]
    print_study(runs, analyse(runs))
    out = words(capsys)
    assert "warm-chatml +2.000" in out and "skier-chatml +0.500" in out
    assert "Reliability" in out and "withheld" in out


def test_a_comparison_shows_the_shift_and_what_moved(study, capsys):
    comparison = compare([study[0].run, study[4].run], margin=0.01)
    print_comparison(comparison)
    out = words(capsys)
    assert "heat -1.500" in out
    assert "warm-chatml: No 80%" in out and "skier-chatml: Yes 95%" in out
    assert f"Gate {comparison.verdict} at a margin of 0.01" in out


def test_long_texts_are_shown_where_they_differ(warm, capsys):
    prompts = tuple("Be helpful. " * 40 + ending for ending in ("Be calm.", "Be bold."))
    protocol = (ProtocolDifference("system prompt", prompts),)
    print_comparison(replace(compare([warm.run, warm.run]), protocol=protocol))
    out = words(capsys)
    assert "Be calm." in out and "Be bold." in out


@pytest.mark.parametrize("width", [24, 40, 80])
def test_everything_fits_the_width(width, study, exam, marked_up, by_method, monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", str(width))
    runs = [result.run for result in study]
    for result in (study[0], exam, marked_up, *by_method.values()):
        print_summary(*result)
    print_study([*runs, exam.run], analyse([*runs, exam.run]))
    print_comparison(compare(runs[:3]))
    print_comparison(compare([exam.run, exam.run]))
    out = capsys.readouterr().out
    assert max(map(cell_len, out.splitlines())) <= width
    assert "┤" in out
    assert not re.search("^ *[─━┤]", out, re.MULTILINE), "A bar is broken over two lines."


def test_markup_and_escape_codes_stay_text(marked_up, capsys):
    print_summary(*marked_up)
    out = capsys.readouterr().out
    assert "[red]$x_$[/] \\x1b[31m" in out
    assert "\x1b" not in out


def test_a_pipe_without_unicode(warm, monkeypatch):
    pipe = io.TextIOWrapper(io.BytesIO(), "ascii")
    monkeypatch.setattr(sys, "stdout", pipe)
    print_summary(*warm)
    assert re.search(rb"Cold -4 \|-+O-+\| 4 Hot", pipe.buffer.getvalue())
