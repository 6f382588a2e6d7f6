"""What changed when only the order of the options did."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean

from quizharness.runs.record import Run
from quizharness.scoring.distributions import Probs, leaders, total_variation
from quizharness.scoring.results import Answer, OrderEffects
from quizharness.settings import Settings


def by_order(answers: Mapping[str, Answer], settings: Settings) -> Iterator[dict[str, Probs]]:
    """The answered questions as each single order saw them; one with fewer orders starts over."""
    singles = {
        id_: [each.probs for each in answer.orders if each.probs]
        for id_, answer in answers.items()
        if answer.probs
    }
    counts = {len(each) for each in singles.values()}
    # Orders that only the prior's sample was asked in are no score of the whole quiz.
    partial = settings.orders == "estimate" and 1 in counts
    for turn in range(1 if partial else max(counts, default=0)):
        yield {id_: each[turn % len(each)] for id_, each in singles.items()}


def order_effects(run: Run, answers: Mapping[str, Answer]) -> OrderEffects | None:
    rotated = {id_: each for id_, each in answers.items() if each.probs and len(each.orders) > 1}
    if not rotated:
        return None
    shares: dict[str, float] = defaultdict(float)
    fair: dict[str, float] = defaultdict(float)
    for id_, answer in rotated.items():
        weight = 1 / (len(answer.orders) * len(rotated))
        pooled = answer.probs or ()
        for reading, single in zip(run.readings_of(id_), answer.orders, strict=True):
            probs = single.probs or ()
            for label, option in zip(reading.labels, single.order, strict=False):
                shares[label] += weight * probs[option]
                fair[label] += weight * pooled[option]
    return OrderEffects(
        questions=len(rotated),
        label_shares=dict(shares),
        fair_shares=dict(fair),
        label_bias=total_variation(list(shares.values()), list(fair.values())),
        favourite=max(shares, key=lambda label: shares[label] - fair[label], default=""),
        agreement=fmean(map(_agreement, rotated.values())),
        flip_rate=fmean(answer.flips for answer in rotated.values()),
    )


def _agreement(answer: Answer) -> float:
    choices = Counter([leaders(each.probs) for each in answer.orders if each.probs])
    count = len(answer.orders)
    return sum(same * (same - 1) for same in choices.values()) / (count * (count - 1))
