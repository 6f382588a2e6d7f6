"""A run together with its summary: what the Python API gives back."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from quizharness.files import write_atomically
from quizharness.readings import Failure
from quizharness.report.page import build_report, notebook_html
from quizharness.runs.folder import REPORT, SUMMARY, open_runs
from quizharness.runs.record import Run
from quizharness.scoring.results import Summary
from quizharness.scoring.summary import result_json, summarise

_WHICH_PART = {
    "explanation": "only its explanation, which --no-explain leaves out: ",
    "free": "only its free reply: ",
}


class Result(NamedTuple):
    run: Run
    summary: Summary

    @property
    def failures(self) -> dict[str, str]:
        """By question id, why a request failed."""
        return {
            reading.question: _WHICH_PART.get(reading.kind, "") + reading.evidence.message
            for readings in self.run.readings.values()
            for reading in readings
            if isinstance(reading.evidence, Failure)
        }

    @property
    def finished(self) -> bool:
        return not (self.run.stopped or self.failures or self.summary.outcomes.get("not_asked"))

    def __repr__(self) -> str:
        summary = self.summary
        return f"<Result {summary.run}: {summary.answered} of {summary.questions} answered>"

    def _repr_html_(self) -> str:
        return notebook_html([self])


def open_results(paths: Iterable[str | Path]) -> list[Result]:
    """Score stored runs afresh from their readings. A study's folder stands for its runs."""
    return [Result(run, summarise(run)) for run in open_runs(paths)]


def conclude(run: Run) -> Result:
    summary = summarise(run)
    write_atomically(run.folder / SUMMARY, result_json(summary))
    write_atomically(run.folder / REPORT, build_report([(run, summary)]).encode())
    return Result(run, summary)
