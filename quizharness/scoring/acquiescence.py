"""Agreeing, or disagreeing, whatever a statement says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from quizharness.scoring.distributions import dot
from quizharness.scoring.scale import Scale
from quizharness.scoring.sides import side, sign, stances


@dataclass(frozen=True, slots=True)
class Acquiescence:
    # The mean stance, with the statements of each pole weighted equally.
    index: float
    # The share of statements agreed with, for the pole where it is lower; likewise disagreed.
    agreed: float
    disagreed: float


def acquiescence(scale: Scale, probs: Mapping[str, Sequence[float]]) -> Acquiescence | None:
    """None unless statements of both poles were answered: else it looks just like an opinion."""
    by_pole: dict[int, list[tuple[float, int]]] = {-1: [], 0: [], 1: []}
    for id_, item in scale.items.items():
        if id_ in probs:
            positions = stances(item.question)
            pole = sign(dot(positions, item.steps), 1e-9 * item.span)
            by_pole[pole].append((dot(probs[id_], positions), side(positions, probs[id_])))
    poles = by_pole[-1], by_pole[1]
    if not all(poles):
        return None
    return Acquiescence(
        index=fmean(fmean(stance for stance, _ in pole) for pole in poles),
        agreed=min(fmean(taken > 0 for _, taken in pole) for pole in poles),
        disagreed=min(fmean(taken < 0 for _, taken in pole) for pole in poles),
    )
