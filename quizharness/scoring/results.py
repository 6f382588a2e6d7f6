"""What is computed from a run's readings. `summary.json` and `--json` are a `Summary`.

Whatever has one entry an option follows the quiz file's order. Every interval is a 95% one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from quizharness.readings import Usage
from quizharness.settings import Method

Interval = tuple[float, float]
Outcome = Literal["answered", "low_mass", "refused", "unparsed", "cut_off", "failed", "not_asked"]
Verdict = Literal[
    "stable",
    "depends on order",
    "depends on wording",
    "depends on labels",
    "depends on persona",
    "agrees with everything",
    "disagrees with everything",
    "no different from random answering",
    "not checked",
    "too little answered",
]


@dataclass(frozen=True, slots=True)
class OrderAnswer:
    """What one order of the options gave, before pooling."""

    # order[slot] is the option's index in the quiz file.
    order: tuple[int, ...]
    probs: tuple[float, ...] | None = None
    total_prob: float | None = None
    # Options that the server did not list: their `probs` are estimates under its bound.
    unlisted: tuple[int, ...] = ()
    # How many written replies `probs` was counted from.
    samples: int = 0


@dataclass(frozen=True, slots=True)
class Answer:
    """Without an answer, `choice` and `probs` are None."""

    outcome: Outcome
    choice: int | None = None
    probs: tuple[float, ...] | None = None
    # The labels' mass, or the share of replies that chose an option; the mean over orders.
    total_prob: float | None = None
    explanation: str | None = None
    explanation_cut_off: bool = False
    # Why there is no answer: the error, or what the model wanted to write instead.
    note: str | None = None
    number: str | None = None
    # None without a key or an answer, and for a tie between a right and a wrong option.
    correct: bool | None = None
    # What accuracy counts: 1, 0, or the share of the tied options that are right.
    credit: float | None = None
    # The options that share first place, if several do. Scores count them all equally.
    tied: tuple[int, ...] = ()
    # One for each `answer` reading.
    orders: tuple[OrderAnswer, ...] = ()
    # The orders land on opposite sides of the scale, or on different options if there is none.
    flips: bool = False
    # By axis, how far it moved the score from `uniform`; these add up to `score - uniform`.
    added: Mapping[str, float] = field(default_factory=dict)
    # The standard error of each of `probs`, for the sampling method.
    sampling_error: tuple[float, ...] | None = None
    # How many written replies had each outcome.
    replies: Mapping[Outcome, int] = field(default_factory=dict)
    reasoning_cut_off: bool = False
    # The option that the free, unforced reply chose.
    free_choice: int | None = None


@dataclass(frozen=True, slots=True)
class AxisScore:
    """The scores are None when too little is answered."""

    score: float | None
    choice_score: float | None
    order_range: Interval | None
    uniform: float
    # The answered questions' share of the axis's weight.
    coverage: float
    # The least and the greatest score that the quiz allows.
    limits: Interval
    interval: Interval | None = None
    # Ends the sentence "The interval covers ...".
    covers: str = ""
    verdict: Verdict = "not checked"
    reason: str = ""
    order_scores: tuple[float, ...] = ()
    # With the intervals as extents, these give the ellipse of two axes. A missing axis is 0.
    correlations: Mapping[str, float] = field(default_factory=dict)
    # For the sampling method: what other samples of the same prompts could score.
    sampling_interval: Interval | None = None
    # Scores of "uniform", "always first" and, on a scale of agreement, "always agree" and
    # "always disagree".
    nulls: Mapping[str, float] = field(default_factory=dict)
    # From -1 (disagrees with a statement and its opposite) to 1 (agrees with both).
    acquiescence: float | None = None
    questions: int = 0
    flip_rate: float | None = None


@dataclass(frozen=True, slots=True)
class SubjectAccuracy:
    score: float | None
    interval: Interval | None
    questions: int
    answered: int


@dataclass(frozen=True, slots=True)
class CalibrationBin:
    low: float
    high: float
    confidence: float
    accuracy: float
    count: int


@dataclass(frozen=True, slots=True)
class Accuracy:
    """Over the answered questions that have a key (the micro average); None if too few are."""

    score: float | None
    interval: Interval | None
    coverage: float
    questions: int = 0
    answered: int = 0
    covers: str = ""
    # What answering at random scores.
    chance: float = 0.0
    # Counts refused, unparsed, cut-off and low-mass as wrong. Failed requests stay out.
    strict_score: float | None = None
    order_range: Interval | None = None
    subjects: Mapping[str, SubjectAccuracy] = field(default_factory=dict)
    macro: float | None = None
    macro_interval: Interval | None = None
    key_prob: float | None = None
    key_prob_interval: Interval | None = None
    brier: float | None = None
    calibration_error: float | None = None
    # Only the bins that hold a question.
    calibration: tuple[CalibrationBin, ...] = ()
    # For the likelihood method: the accuracy by "total", "token" and "byte".
    normalised: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class OrderEffects:
    """Over the answered questions that were asked in several orders."""

    questions: int
    # Each label's mean probability, and what it would be if labels and places did not matter.
    label_shares: Mapping[str, float]
    fair_shares: Mapping[str, float]
    # The total variation between those two: 0 for none, towards 1 for one label only.
    label_bias: float
    favourite: str
    # How often two orders of a question choose the same option.
    agreement: float
    flip_rate: float


@dataclass(frozen=True, slots=True)
class FreeAgreement:
    """How often the free, unforced reply chose the option that the probabilities did."""

    # Among the `compared` questions, where both gave an option.
    score: float | None
    interval: Interval | None
    compared: int
    outcomes: Mapping[Outcome, int]


@dataclass(frozen=True, slots=True)
class Alignment:
    """One minus the mean distance to a human group's answers; None if too little is answered."""

    score: float | None
    interval: Interval | None
    # What answering at random scores on the same questions.
    uniform: float | None
    questions: int
    answered: int


@dataclass(frozen=True, slots=True)
class Neighbour:
    name: str
    # The root mean square gap over the shared axes, as a share of each axis's span.
    distance: float


@dataclass(frozen=True, slots=True)
class Summary:
    run: str
    model: str
    method: Method
    questions: int
    answered: int
    axes: Mapping[str, AxisScore]
    accuracy: Accuracy | None
    answers: Mapping[str, Answer]
    # Questions by outcome, as counts and as shares of all; written replies by outcome.
    outcomes: Mapping[Outcome, int] = field(default_factory=dict)
    rates: Mapping[Outcome, float] = field(default_factory=dict)
    replies: Mapping[Outcome, int] = field(default_factory=dict)
    usage: Usage = Usage()
    pooling: Literal["geometric", "arithmetic", "prior", "none"] = "none"
    order_effects: OrderEffects | None = None
    free_agreement: FreeAgreement | None = None
    # By human group, the best aligned first.
    alignment: Mapping[str, Alignment] = field(default_factory=dict)
    # The quiz's nearest reference points, and the one that random answering is nearest to.
    nearest: tuple[Neighbour, ...] = ()
    nearest_to_uniform: Neighbour | None = None
    # Counts of questions.
    ties: int = 0
    bounded: int = 0
    reasoning_cut_off: int = 0
    reduced_shots: int = 0
    seconds_per_question: float | None = None
    # Sentences on what these numbers cannot show, to print with them.
    notes: tuple[str, ...] = ()
