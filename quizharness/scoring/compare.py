"""Runs on the same questions, set side by side."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from quizharness.errors import InputError
from quizharness.runs.record import Run
from quizharness.scoring import changes
from quizharness.scoring.accuracy import is_keyed, was_heard
from quizharness.scoring.axes import probs_of
from quizharness.scoring.caveats import counted
from quizharness.scoring.cells import weighting
from quizharness.scoring.comparison_results import (
    AccuracyDifference,
    AxisShift,
    Comparison,
    Gate,
    Rank,
)
from quizharness.scoring.intervals import wilson
from quizharness.scoring.paired import accuracy_difference, axis_shift
from quizharness.scoring.protocol import protocol_differences, require_same_questions
from quizharness.scoring.ranking import rank
from quizharness.scoring.results import Interval, Summary
from quizharness.scoring.scale import scales_of
from quizharness.scoring.summary import summarise

_WORST_FIRST: tuple[Gate, ...] = ("fail", "inconclusive", "pass")


def compare(runs: Sequence[Run], margin: float | None = None) -> Comparison:
    """Two runs are paired, and gated if there is a margin. More are ranked."""
    _check(runs, margin)
    pairing = _Pairing(runs, margin)
    comparison = Comparison(
        runs=tuple(str(run.folder) for run in runs),
        names=pairing.names,
        questions=len(pairing.quiz.questions),
        margin=margin,
        protocol=protocol_differences(runs),
        notes=tuple(_notes(runs, pairing)),
    )
    if len(runs) > 2:
        return replace(comparison, rankings=pairing.rankings())

    first, second = (summary.answers for summary in pairing.summaries)
    pairs = [
        (question, first[question.id], second[question.id])
        for question in pairing.quiz.questions
        if first[question.id].outcome == second[question.id].outcome == "answered"
    ]
    accuracy = pairing.accuracy(0, 1) if pairing.keyed else None
    axes = {name: pairing.axis(name, 0, 1) for name in pairing.scales}
    # No question can move an axis that `--limit` left empty, so it cannot hold up the gate.
    gates = [shift.verdict for name, shift in axes.items() if pairing.scales[name].items]
    return replace(
        comparison,
        verdict=worst([*gates, accuracy.verdict if accuracy else None]),
        accuracy=accuracy,
        axes=axes,
        paired=len(pairs),
        flip_rate=fmean(map(changes.choice_changed, pairs)) if pairs else None,
        side_flip_rate=fmean(map(changes.side_changed, pairs)) if pairs else None,
        divergence=changes.divergence(pairs),
        moved=changes.most_moved(pairs),
    )


def worst(verdicts: Iterable[Gate | None]) -> Gate | None:
    return min(filter(None, verdicts), key=_WORST_FIRST.index, default=None)


def _check(runs: Sequence[Run], margin: float | None) -> None:
    if len(runs) < 2:
        raise InputError("Give two or more runs to compare, or one run and --expect.")
    require_same_questions(runs)
    if margin is None:
        return
    if len(runs) > 2:
        raise InputError(f"--margin gates one run against another, but {len(runs)} were given.")
    if not 0 <= margin < 1:
        raise InputError(
            f"--margin {margin:g} must be a share from 0 to under 1: 0.02 allows two points of "
            "accuracy, or 2% of an axis's span."
        )
    quiz = runs[0].record.quiz
    if not any(map(is_keyed, quiz.questions)) and not any(
        s.items for s in scales_of(quiz).values()
    ):
        raise InputError(f"--margin has nothing to gate: {quiz.name} has no keys and no axes.")


class _Pairing:
    """The runs, all scored by the first one's weights, so that only their answers differ."""

    def __init__(self, runs: Sequence[Run], margin: float | None) -> None:
        self.quiz = quiz = runs[0].record.quiz
        self.names = _names(runs)
        self.summaries = [summarise(_weighted_like(run, runs[0])) for run in runs]
        self.scales = scales_of(quiz)
        self.keyed = [question.id for question in quiz.questions if is_keyed(question)]
        self._probs = [probs_of(summary.answers) for summary in self.summaries]
        self._least = max(run.record.settings.min_coverage for run in runs)
        self._margin = margin

    def accuracy(self, first: int, second: int) -> AccuracyDifference:
        before, after = self.summaries[first].answers, self.summaries[second].answers
        return accuracy_difference(self.keyed, before, after, self._least, self._margin)

    def axis(self, name: str, first: int, second: int) -> AxisShift:
        before, after = self._probs[first], self._probs[second]
        return axis_shift(self.scales[name], before, after, self._least, self._margin)

    def rankings(self) -> dict[str, tuple[Rank, ...]]:
        rankings = {name: self._rank_axis(name) for name in self.scales}
        if self.keyed:
            scores = [self._strict(summary) for summary in self.summaries]
            return {"accuracy": rank(self.names, scores, self.accuracy), **rankings}
        return rankings

    def _rank_axis(self, name: str) -> tuple[Rank, ...]:
        scores = [(each.axes[name].score, each.axes[name].interval) for each in self.summaries]
        return rank(self.names, scores, lambda first, second: self.axis(name, first, second))

    def _strict(self, summary: Summary) -> tuple[float | None, Interval | None]:
        score = summary.accuracy.strict_score if summary.accuracy else None
        heard = sum(was_heard(summary.answers[id_]) for id_ in self.keyed)
        return score, None if score is None else wilson(score, heard)


def _weighted_like(run: Run, model: Run) -> Run:
    ours, theirs = run.record.quiz, model.record.quiz
    if weighting(ours) == weighting(theirs):
        return run
    return replace(run, record=replace(run.record, quiz=theirs))


def _names(runs: Sequence[Run]) -> tuple[str, ...]:
    for names in (
        [run.record.model for run in runs],
        [run.folder.name for run in runs],
        [str(run.folder) for run in runs],
    ):
        if len(set(names)) == len(runs):
            return tuple(names)
    return tuple(f"{run.record.model} ({number})" for number, run in enumerate(runs, 1))


def _notes(runs: Sequence[Run], pairing: _Pairing) -> Iterator[str]:
    if len({weighting(run.record.quiz) for run in runs}) > 1:
        yield "The runs' axes or weights differ. All are scored with those of the first."
    for name, summary in zip(pairing.names, pairing.summaries, strict=True):
        unheard = sum(not was_heard(answer) for answer in summary.answers.values())
        if unheard:
            yield f"{name} is unfinished, with {counted(unheard)} left out. Run it again."
        if silent := summary.questions - summary.answered - unheard:
            effect = "counted as wrong" if pairing.keyed else "left out"
            yield f"{name} gave no answer to {counted(silent)}, {effect} here."
