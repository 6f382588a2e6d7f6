"""PriDe: learn each label's pull on a sample, so that the other questions are asked only once."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from quizharness.prompts.orders import orders_for
from quizharness.quiz.model import Question
from quizharness.readings import Logprobs, Reading
from quizharness.runs.record import Run
from quizharness.scoring import bounds
from quizharness.scoring.distributions import Probs, mean_of, softmax

# For each slot, the first of the slots that it trades options with. A pinned option trades with
# none. Questions share a prior only if they share this.
Shape = tuple[int, ...]
Priors = Mapping[Shape, Probs]

SAMPLE_SHARE = 0.05
LEAST_SAMPLE = 5
# Keeps a label that is never chosen from dividing by zero.
LEAST_PRIOR = 1e-300


def shape_of(question: Question) -> Shape:
    return tuple(map(min, zip(*orders_for(question, "cyclic"), strict=True)))


def can_move(shape: Shape) -> bool:
    return len(set(shape)) < len(shape)


def lot(*names: object) -> int:
    """A number that looks random, and is the same on every machine and Python version."""
    return int.from_bytes(hashlib.sha256(ascii(names).encode()).digest()[:8])


def prior_sample(questions: Iterable[Question], seed: int) -> set[str]:
    """The ids of the questions to ask in all cyclic orders."""
    by_shape = defaultdict(list)
    for question in questions:
        if can_move(shape := shape_of(question)):
            by_shape[shape].append(question.id)
    sample: set[str] = set()
    for ids in by_shape.values():
        size = max(LEAST_SAMPLE, math.ceil(SAMPLE_SHARE * len(ids)))
        sample.update(sorted(ids, key=lambda id_: lot(seed, id_))[:size])
    return sample


def estimate_priors(run: Run) -> Priors:
    """From each question that was answered in all of its several orders."""
    found = defaultdict(list)
    for question in run.record.quiz.questions:
        due = len(run.record.plan.get(question.id, ()))
        readings = run.readings_of(question.id) if due > 1 else []
        usable = _usable(readings, run.record.settings.min_mass)
        if len(usable) == due > 1:
            rows = bounds.complete(usable, tuple(each.order for each in readings))
            shape = shape_of(question)
            found[shape].append(_question_prior(mean_of(rows), shape))
    return {shape: mean_of(priors) for shape, priors in found.items()}


def _usable(readings: Sequence[Reading], min_mass: float) -> list[Logprobs]:
    logprobs = [each.evidence for each in readings if isinstance(each.evidence, Logprobs)]
    return [each for each in logprobs if bounds.listed_mass(each) >= max(min_mass, LEAST_PRIOR)]


def _question_prior(slot_logs: Sequence[float], shape: Shape) -> Probs:
    # Only among slots that trade options can a label's pull be told from an option's.
    slots = list(zip(slot_logs, shape, strict=True))
    usual = {group: fmean(value for value, own in slots if own == group) for group in set(shape)}
    return softmax([value - usual[group] for value, group in slots])


def without_prior(evidence: Logprobs, prior: Probs) -> Probs:
    """One order's probabilities by slot, with each label's pull divided out."""
    pulls = [math.log(max(prob, LEAST_PRIOR)) for prob in prior]
    slots = list(zip(evidence.values, pulls, strict=True))
    # A bound divided by a small prior would win. A missing label is taken as ordinary instead,
    # unless its bound shows it to be less.
    ordinary = fmean(value - pull for value, pull in slots if value is not None)
    row = bounds.complete_alone(evidence)
    return softmax(
        [
            min(ordinary, most - pull) if value is None else value - pull
            for (value, pull), most in zip(slots, row, strict=True)
        ]
    )
