"""What `compare` finds. Every difference is the second run minus the first."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from quizharness.scoring.results import Interval

Gate = Literal["pass", "fail", "inconclusive"]


@dataclass(frozen=True, slots=True)
class AccuracyDifference:
    """The numbers are None when no question can be paired."""

    difference: float | None
    # Tango's interval, and the exact two-sided McNemar test.
    interval: Interval | None
    p_value: float | None
    verdict: Gate | None
    # The accuracies on the paired questions, where giving no answer counts as wrong.
    first: float | None
    second: float | None
    questions: int
    # Right only in the first run, and only in the second. A tie counts in part.
    lost: float
    gained: float
    covers: str


@dataclass(frozen=True, slots=True)
class AxisShift:
    """Over the questions that both runs answered; None when those are too few."""

    difference: float | None
    interval: Interval | None
    p_value: float | None
    verdict: Gate | None
    first: float | None
    second: float | None
    coverage: float
    limits: Interval
    covers: str


@dataclass(frozen=True, slots=True)
class Move:
    """A question whose answer changed. Each pair is (first run, second run)."""

    id: str
    text: str
    options: tuple[str, ...]
    # Total variation between the two distributions.
    distance: float
    flips: bool
    # The chosen option's text, or the number.
    answers: tuple[str, str]
    probs: tuple[tuple[float, ...] | None, tuple[float, ...] | None]
    explanations: tuple[str | None, str | None]


@dataclass(frozen=True, slots=True)
class Divergence:
    """Means over the questions; the last two are in nats."""

    total_variation: float
    jensen_shannon: float
    # Of the second from the first. None where the second gives 0 to what the first does not.
    kullback_leibler: float | None


@dataclass(frozen=True, slots=True)
class ProtocolDifference:
    name: str
    # One for each run.
    values: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Rank:
    # 1 plus the number of runs that are significantly higher, so runs may share a rank.
    rank: int | None
    # An index into `Comparison.runs`, and that run's name.
    run: int
    name: str
    score: float | None
    interval: Interval | None
    # Against the top run: the paired difference, and its p-value after Holm's correction.
    difference: float | None
    p_value: float | None
    # The runs that it is significantly above, after the same correction.
    above: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Expectation:
    """A run's value against a stored one."""

    # "accuracy", or an axis.
    name: str
    expected: float
    tolerance: float
    value: float | None
    verdict: Gate


@dataclass(frozen=True, slots=True)
class Comparison:
    """Two runs fill the paired fields; three or more fill `rankings`; one, `expectations`."""

    runs: tuple[str, ...]
    # Short and all different: the model's name where that is enough.
    names: tuple[str, ...]
    questions: int
    margin: float | None = None
    # The worst verdict of all the gates; None without one.
    verdict: Gate | None = None
    protocol: tuple[ProtocolDifference, ...] = ()
    accuracy: AccuracyDifference | None = None
    axes: Mapping[str, AxisShift] = field(default_factory=dict)
    # Of the questions that both runs answered: how many, the share with another choice, and the
    # share on the other side of the scale.
    paired: int = 0
    flip_rate: float | None = None
    side_flip_rate: float | None = None
    divergence: Divergence | None = None
    moved: tuple[Move, ...] = ()
    # For "accuracy" and for each axis, highest first.
    rankings: Mapping[str, tuple[Rank, ...]] = field(default_factory=dict)
    expectations: tuple[Expectation, ...] = ()
    notes: tuple[str, ...] = ()
