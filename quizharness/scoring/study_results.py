"""What is computed from many runs together. `runs` fields index the runs as they were given."""

from collections.abc import Mapping
from dataclasses import dataclass

from quizharness.scoring.results import Interval, Verdict


@dataclass(frozen=True, slots=True)
class Cell:
    """One run's place in the grid."""

    run: str
    quiz: str
    model: str
    persona: str
    wording: str
    labels: str


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean over runs. The numbers are None when every run's score is withheld."""

    score: float | None
    interval: Interval | None
    # Ends the sentence "The interval covers ...".
    covers: str
    # The lowest and the highest of the runs' scores.
    range: Interval | None


@dataclass(frozen=True, slots=True)
class StudyAxis:
    estimate: Estimate
    uniform: float
    limits: Interval
    verdict: Verdict
    reason: str
    # Shares of the variance that add up to 1, by "order", "wording", "labels", "persona" and
    # "interaction". Only what was varied appears, and nothing if the score never moved.
    variation: Mapping[str, float]
    # In the axis's units, the most that changing one factor alone moved the score.
    shifts: Mapping[str, float]
    personas: Mapping[str, Estimate]
    # The share of the axis's questions whose side differs between wordings or label sets.
    flip_rate: float | None


@dataclass(frozen=True, slots=True)
class Group:
    """All the runs of one model on one quiz."""

    quiz: str
    model: str
    runs: tuple[int, ...]
    axes: Mapping[str, StudyAxis]
    accuracy: Estimate | None
    # Questions whose side differs between wordings or label sets, under the same persona.
    flipped: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Reliability:
    """Each model under each persona is one respondent."""

    quiz: str
    axis: str
    respondents: int
    questions: int
    alpha: float | None
    # By question, its correlation with the sum of the others; None where it never varies.
    item_total: Mapping[str, float | None]
    # Why alpha is withheld.
    note: str | None = None


@dataclass(frozen=True, slots=True)
class StudySummary:
    cells: tuple[Cell, ...]
    groups: tuple[Group, ...]
    reliability: tuple[Reliability, ...]
    notes: tuple[str, ...] = ()
