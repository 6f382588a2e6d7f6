"""The report: one HTML page that needs nothing else."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from quizharness.errors import InputError
from quizharness.report import browser, facts, phrases, tables
from quizharness.report.charts import svg
from quizharness.report.charts.overview import charts_of
from quizharness.report.charts.series import look_key
from quizharness.report.protocol import shared_and_own
from quizharness.report.sections import Results, Section, sections_of
from quizharness.scoring.caveats import counted

ASSETS = Path(__file__).parent / "assets"
STYLES = ("page.css", "browser.css")
SCRIPTS = ("dom.js", "answer.js", "question.js", "browser.js")
# A notebook keeps its outputs in its own file, so past this it gets no question browser.
NOTEBOOK_ANSWERS = 2000
NAMED_RUNS = 3


def build_report(results: Results) -> str:
    return _render(results, framed=False)


def notebook_html(results: Results) -> str:
    """The report in a frame, where its styles and the notebook's cannot reach each other."""
    page = _render(results, framed=True)
    return (
        '<iframe title="quizharness report" sandbox="allow-scripts" '
        f'style="width:100%;height:760px;border:0" srcdoc="{escape(page)}"></iframe>'
    )


def _render(results: Results, *, framed: bool) -> str:
    if not results:
        raise InputError("A report needs at least one run.")
    sections = sections_of(results)
    entries = [entry for section in sections for entry in section.entries]
    script = _joined(SCRIPTS)
    answers = sum(summary.questions for _, summary in results)
    with_questions = not framed or answers <= NOTEBOOK_ANSWERS
    return (
        _environment()
        .get_template("page.html.jinja")
        .render(
            framed=framed,
            sections=sections,
            entries=entries,
            models=list(dict.fromkeys(entry.cell.model for entry in entries)),
            style=Markup(svg.palette_css() + _joined(STYLES)),
            script=Markup(script),
            script_digest=b64encode(sha256(script.encode()).digest()).decode(),
            data=browser.script_json(browser.browser_data(sections)) if with_questions else None,
            subjects=sorted({q.subject for each in sections for q in each.quiz.questions} - {""}),
        )
    )


def _joined(names: Sequence[str]) -> str:
    return "\n".join((ASSETS / name).read_text(encoding="utf-8") for name in names)


def _notes(section: Section) -> list[str]:
    """A note that holds for some of the runs alone names them."""
    runs: dict[str, list[str]] = {}
    for entry in section.entries:
        for note in entry.summary.notes:
            runs.setdefault(note, []).append(entry.label)
    notes = [] if section.only else list(section.study.notes)
    for note, labels in runs.items():
        whose = "; ".join(labels) if len(labels) <= NAMED_RUNS else f"In {len(labels)} runs"
        notes.append(note if len(labels) == len(section.entries) else f"{whose}: {note}")
    return notes


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        browser=browser,
        charts_of=charts_of,
        counted=counted,
        facts=facts,
        look_key=look_key,
        notes_of=_notes,
        phrases=phrases,
        shared_and_own=shared_and_own,
        svg=svg,
        tables=tables,
    )
    return environment
