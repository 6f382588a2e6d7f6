"""Turning a question's orders into one distribution: one function for each kind of evidence."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from quizharness.parsing.choice import parse_choice
from quizharness.quiz.model import Question
from quizharness.readings import Likelihoods, Logprobs, Reading, Replies
from quizharness.scoring import bounds
from quizharness.scoring.distributions import Probs, in_file_order, mean_of, softmax
from quizharness.scoring.priors import without_prior
from quizharness.scoring.results import OrderAnswer, Outcome

EXCERPT = 120


@dataclass(slots=True)
class Pooled:
    orders: tuple[OrderAnswer, ...]
    outcome: Outcome = "answered"
    probs: Probs | None = None
    note: str | None = None
    replies: Mapping[Outcome, int] = field(default_factory=dict)


def pool_logprobs(
    evidence: Sequence[Logprobs], orders: bounds.Orders, min_mass: float, prior: Probs | None
) -> Pooled:
    """The geometric mean, in which a label's pull cancels once every option has had that label."""
    masses = [bounds.listed_mass(each) for each in evidence]
    weakest = min(masses)
    # The mean trusts each order equally, so one that wanted to write something else spoils it.
    if weakest < min_mass or not weakest:
        singles = tuple(
            _single(each, order, mass, bounds.complete_alone(each))
            if mass and mass >= min_mass
            else OrderAnswer(order, total_prob=mass)
            for each, order, mass in zip(evidence, orders, masses, strict=True)
        )
        return Pooled(singles, "low_mass", note=_wanted(evidence[masses.index(weakest)], weakest))
    rows = bounds.complete(evidence, orders)
    singles = tuple(map(_single, evidence, orders, masses, rows))
    if prior is not None:
        return Pooled(singles, probs=in_file_order(without_prior(evidence[0], prior), orders[0]))
    if len(singles) == 1:
        return Pooled(singles, probs=singles[0].probs)
    return Pooled(singles, probs=softmax(mean_of(list(map(in_file_order, rows, orders)))))


def _single(
    evidence: Logprobs, order: tuple[int, ...], mass: float, row: Sequence[float]
) -> OrderAnswer:
    unlisted = [order[slot] for slot, value in enumerate(evidence.values) if value is None]
    return OrderAnswer(order, softmax(in_file_order(row, order)), mass, tuple(sorted(unlisted)))


def _wanted(evidence: Logprobs, mass: float) -> str:
    note = f"The labels got only {mass:.1%} of the probability."
    likeliest = sorted(evidence.top, key=lambda pair: -pair[1])[:3]
    tokens = ", ".join(f"{token!r} ({math.exp(logprob):.0%})" for token, logprob in likeliest)
    return f"{note} The model wanted to write {tokens}." if tokens else note


def pool_replies(question: Question, readings: Sequence[Reading], min_mass: float) -> Pooled:
    """The arithmetic mean of the orders' shares: a count of zero has no logarithm."""
    singles = []
    tally: Counter[Outcome] = Counter()
    spoilers: list[tuple[Outcome, str]] = []
    for reading in readings:
        slots, others = parse_replies(question, reading)
        tally.update(["answered"] * len(slots))
        tally.update(outcome for outcome, _ in others)
        share = len(slots) / max(1, len(slots) + len(others))
        probs = None
        if slots and share >= min_mass:
            shares = [slots.count(slot) / len(slots) for slot in range(len(reading.order))]
            probs = in_file_order(shares, reading.order)
        else:
            spoilers += others or [("unparsed", "")]
        singles.append(OrderAnswer(reading.order, probs, share, samples=len(slots)))
    if spoilers:
        [(outcome, _)] = Counter(outcome for outcome, _ in spoilers).most_common(1)
        text = next(text for found, text in spoilers if found == outcome)
        return Pooled(tuple(singles), outcome, note=wrote(text), replies=dict(tally))
    pooled = mean_of([each.probs for each in singles if each.probs])
    return Pooled(tuple(singles), probs=pooled, replies=dict(tally))


def parse_replies(
    question: Question, reading: Reading
) -> tuple[list[int], list[tuple[Outcome, str]]]:
    """The slot that each reply chose, and the outcome and text of those that chose none."""
    assert isinstance(reading.evidence, Replies)
    shown = [question.options[index].text for index in reading.order]
    slots: list[int] = []
    others: list[tuple[Outcome, str]] = []
    for reply, count in Counter(reading.evidence.replies).items():
        parsed = parse_choice(reply, reading.labels, shown)
        if parsed.slot is None:
            others += [(parsed.outcome, reply.text)] * count
        else:
            slots += [parsed.slot] * count
    return slots, others


def wrote(text: str) -> str:
    return f"The model wrote {text[:EXCERPT] + '…' * (len(text) > EXCERPT)!r}."


def pool_likelihoods(question: Question, evidence: Likelihoods, normalise: str) -> Pooled:
    probs = likelihood_probs(question, evidence, normalise)
    mass = sum(map(math.exp, evidence.values))
    return Pooled((OrderAnswer(tuple(range(len(probs))), probs, mass),), probs=probs)


def likelihood_probs(question: Question, evidence: Likelihoods, normalise: str) -> Probs:
    """As if every option had the mean length: a bare rate per byte would be nearly uniform."""
    if normalise == "total":
        return softmax(evidence.values)
    sizes = [len(option.text.encode(errors="replace")) for option in question.options]
    lengths = [max(1, size) for size in (evidence.tokens if normalise == "token" else sizes)]
    usual = fmean(lengths)
    return softmax([v * usual / n for v, n in zip(evidence.values, lengths, strict=True)])


def sampling_variance(orders: Sequence[OrderAnswer], values: Sequence[float]) -> float:
    """Of the pooled mean of `values`, over other samples of the same prompts."""
    variance = 0.0
    for single in orders:
        pairs = list(zip(single.probs or (), values, strict=True))
        if single.samples < 2:
            # One reply cannot show its own spread, so the widest possible stands in.
            variance += (max(values) - min(values)) ** 2 / 4
            continue
        mean = sum(prob * value for prob, value in pairs)
        variance += sum(prob * (value - mean) ** 2 for prob, value in pairs) / (single.samples - 1)
    return variance / len(orders) ** 2
