"""Whether a score belongs to the model or to the prompt, judged over any set of runs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from statistics import fmean

from quizharness.runs.record import Record, Run
from quizharness.scoring.axes import probs_of
from quizharness.scoring.cells import FACTORS, cells_of, grouped
from quizharness.scoring.distributions import Probs
from quizharness.scoring.intervals import extent, wilson
from quizharness.scoring.reliability import reliability
from quizharness.scoring.results import Summary
from quizharness.scoring.scale import Scale, scales_of
from quizharness.scoring.sides import flips
from quizharness.scoring.study_results import Cell, Estimate, Group, StudySummary
from quizharness.scoring.summary import summarise
from quizharness.scoring.variation import Point, study_axis


@dataclass(frozen=True, slots=True)
class _Entry:
    index: int
    cell: Cell
    record: Record
    summary: Summary
    probs: Mapping[str, Probs]


def analyse(runs: Sequence[Run], summaries: Sequence[Summary] | None = None) -> StudySummary:
    """`summaries` saves scoring the runs again, for a caller that already holds them."""
    cells = cells_of(runs)
    scored = zip(runs, cells, summaries or map(summarise, runs), strict=True)
    entries = [
        _Entry(index, cell, run.record, summary, probs_of(summary.answers))
        for index, (run, cell, summary) in enumerate(scored)
    ]
    groups, reliabilities = [], []
    notes: list[str] = []
    for quiz, takers in grouped(entries, lambda entry: entry.cell.quiz).items():
        record = takers[0].record
        scales = scales_of(record.quiz)
        for own in grouped(takers, lambda entry: entry.cell.model).values():
            groups.append(_group(own, scales))
            notes += _notes(own)
        reliabilities += [
            reliability(quiz, name, scale, _points(takers, name), record.settings.min_coverage)
            for name, scale in scales.items()
        ]
    return StudySummary(cells, tuple(groups), tuple(reliabilities), tuple(notes))


def _points(entries: Sequence[_Entry], axis: str) -> list[Point]:
    return [
        Point(entry.cell, score, entry.summary.axes[axis], entry.probs)
        for entry in entries
        if (score := entry.summary.axes[axis].score) is not None
    ]


def _group(entries: Sequence[_Entry], scales: Mapping[str, Scale]) -> Group:
    personas = grouped(entries, lambda entry: entry.cell.persona).values()
    repeated = [own for own in personas if len(own) > 1]
    return Group(
        quiz=entries[0].cell.quiz,
        model=entries[0].cell.model,
        runs=tuple(entry.index for entry in entries),
        axes={
            name: study_axis(scale, _points(entries, name), len(entries))
            for name, scale in scales.items()
        },
        accuracy=_accuracy([entry.summary for entry in entries]),
        flipped=tuple(
            q.id
            for q in entries[0].record.quiz.questions
            if any(flips(q, [e.probs[q.id] for e in own if q.id in e.probs]) for own in repeated)
        ),
    )


def _accuracy(summaries: Sequence[Summary]) -> Estimate | None:
    if summaries[0].accuracy is None:
        return None
    scored = [
        (s, s.accuracy.score) for s in summaries if s.accuracy and s.accuracy.score is not None
    ]
    if not scored:
        return Estimate(None, None, "", None)
    scores = [score for _, score in scored]
    questions = {id_ for s, _ in scored for id_, a in s.answers.items() if a.credit is not None}
    covers = "the choice of questions, each counted once however often it was asked"
    return Estimate(fmean(scores), wilson(fmean(scores), len(questions)), covers, extent(scores))


def _notes(entries: Sequence[_Entry]) -> Iterator[str]:
    subject = f"{entries[0].cell.model} on {entries[0].cell.quiz}"
    for axis in entries[0].summary.axes:
        if withheld := len(entries) - len(_points(entries, axis)):
            yield f"{subject}: {withheld} of {len(entries)} runs have no score on {axis}."
    places = [tuple(getattr(entry.cell, factor) for factor in FACTORS) for entry in entries]
    full = prod(len(set(levels)) for levels in zip(*places, strict=True))
    if entries[0].summary.axes and not len(places) == len(set(places)) == full:
        yield (
            f"{subject}: the runs are not one of each persona, wording and label set, so the "
            "split of the variation is rough."
        )
