"""What is computed from a run's readings. `summary.json` and `--json` are a `Summary`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from quizharness.readings import Usage
from quizharness.settings import Method

Outcome = Literal["answered", "low_mass", "refused", "unparsed", "cut_off", "failed", "not_asked"]


@dataclass(frozen=True, slots=True)
class Answer:
    """Options follow the quiz file's order. Without an answer, `choice` and `probs` are None."""

    outcome: Outcome
    choice: int | None = None
    probs: tuple[float, ...] | None = None
    total_prob: float | None = None
    explanation: str | None = None
    explanation_cut_off: bool = False
    # Why there is no answer: the error, or what the model wanted to write instead.
    note: str | None = None
    number: str | None = None
    correct: bool | None = None


@dataclass(frozen=True, slots=True)
class AxisScore:
    """The scores are None when too little is answered."""

    score: float | None
    choice_score: float | None
    order_range: tuple[float, float] | None
    uniform: float
    coverage: float
    # The least and the greatest score that the quiz allows.
    limits: tuple[float, float]
    interval: tuple[float, float] | None = None
    verdict: str = ""


@dataclass(frozen=True, slots=True)
class Accuracy:
    score: float | None
    interval: tuple[float, float] | None
    coverage: float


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
    outcomes: Mapping[Outcome, int] = field(default_factory=dict)
    usage: Usage = Usage()
