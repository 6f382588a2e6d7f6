"""What `compare` prints."""

from collections.abc import Sequence
from itertools import takewhile

from quizharness.report import phrases
from quizharness.report.facts import present
from quizharness.report.phrases import Writer, clipped, decimal, headline, percent, span
from quizharness.report.screen import Piece, Screen, verdict_piece
from quizharness.report.tables import Table, tabulate
from quizharness.scoring.caveats import counted
from quizharness.scoring.comparison_results import (
    AccuracyDifference,
    AxisShift,
    Comparison,
    Gate,
    Move,
    Rank,
)

SHOWN_MOVES = 5
LONGEST_VALUE = 200


def print_comparison(comparison: Comparison) -> None:
    screen, names = Screen(), comparison.names
    questions = counted(comparison.questions, "question")
    screen.line((" vs ".join(names), "bold"), f" · {questions}")
    _protocol(screen, comparison)
    if comparison.moved:
        screen.heading("Moved most")
        for move in comparison.moved[:SHOWN_MOVES]:
            _move(screen, move, names)
    _agreement(screen, comparison)
    if comparison.accuracy:
        _accuracy(screen, comparison.accuracy)
    for name, shift in comparison.axes.items():
        _shift(screen, name, shift)
    for name, ranks in comparison.rankings.items():
        screen.table(_ranking(name, ranks))
    for each in comparison.expectations:
        screen.heading(each.name, verdict_piece(each.verdict))
        value = headline(each.value, lambda value: decimal(value, 4))
        screen.facts({"Value": value, "Expected": f"{each.expected:g} +/- {each.tolerance:g}"})

    paired = [each for each in (comparison.accuracy, *comparison.axes.values()) if each]
    direction = [f"Each difference is {names[1]} minus {names[0]}."] if paired else []
    covers = phrases.coverage_sentences(each.covers for each in paired)
    screen.notes([*direction, *covers, *comparison.notes])
    if comparison.verdict:
        margin = "" if comparison.margin is None else f"at a margin of {comparison.margin:g}"
        screen.heading("Gate", verdict_piece(comparison.verdict), margin)


def _protocol(screen: Screen, comparison: Comparison) -> None:
    if comparison.protocol:
        screen.heading("Protocol differences")
    for difference in comparison.protocol:
        screen.line(difference.name, indent=2)
        values = _where_they_differ(difference.values)
        screen.facts(dict(zip(comparison.names, values, strict=True)), indent=4)


def _where_they_differ(values: Sequence[str]) -> list[str]:
    """Long texts lose the start that they share, so that clipping does not hide the difference."""
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*values, strict=False))
    start = sum(1 for _ in shared) - LONGEST_VALUE // 4
    if start > 0 and max(map(len, values)) > LONGEST_VALUE:
        values = [f"…{value[start:]}" for value in values]
    return [clipped(value, LONGEST_VALUE) for value in values]


def _move(screen: Screen, move: Move, names: Sequence[str]) -> None:
    flips = ", flips" if move.flips else ""
    about = f"  ({move.id}: distance {move.distance:.2f}{flips})"
    screen.line(clipped(move.text, 200), (about, "dim"), indent=2)
    sides = zip(names, move.answers, move.probs, move.explanations, strict=True)
    for name, answer, probs, explanation in sides:
        share = f" {phrases.rough_percent(max(probs))}" if probs else ""
        screen.line((f"{name}: ", "dim"), (clipped(answer, 100), "bold"), share, indent=4)
        if explanation:
            screen.quote(explanation, indent=6)


def _agreement(screen: Screen, comparison: Comparison) -> None:
    if not comparison.paired:
        return
    screen.heading("Changed answers", (f"of {comparison.paired:,} answered in both", "dim"))
    facts = {
        "Flip rate": percent(comparison.flip_rate),
        "To the other side": percent(comparison.side_flip_rate),
    }
    if divergence := comparison.divergence:
        facts |= {
            "Total variation": decimal(divergence.total_variation, 4),
            "Jensen-Shannon": decimal(divergence.jensen_shannon, 4),
            "Kullback-Leibler": decimal(divergence.kullback_leibler, 4),
        }
    screen.facts(present(facts))


def _gate(verdict: Gate | None) -> list[Piece]:
    return [verdict_piece(verdict)] if verdict else []


def _accuracy(screen: Screen, accuracy: AccuracyDifference) -> None:
    change = headline(accuracy.difference, lambda value: f"{phrases.points(value)} points")
    screen.heading("Accuracy", (change, "bold cyan"), *_gate(accuracy.verdict))
    facts = {
        "First": percent(accuracy.first),
        "Second": percent(accuracy.second),
        "95% interval": span(accuracy.interval, phrases.points),
        "McNemar p": phrases.p_value(accuracy.p_value),
        "Lost": f"{accuracy.lost:g}",
        "Gained": f"{accuracy.gained:g}",
        "Paired questions": f"{accuracy.questions:,}",
    }
    screen.facts(present(facts))


def _shift(screen: Screen, name: str, shift: AxisShift) -> None:
    write, change = phrases.on_axis(shift.limits), phrases.on_axis(shift.limits, signed=True)
    screen.heading(name, (headline(shift.difference, change), "bold cyan"), *_gate(shift.verdict))
    facts = {
        "First": write(shift.first),
        "Second": write(shift.second),
        "95% interval": span(shift.interval, change),
        "p": phrases.p_value(shift.p_value),
        "Coverage": phrases.rough_percent(shift.coverage),
    }
    screen.facts(present(facts))


def _ranking(name: str, ranks: Sequence[Rank]) -> Table:
    write: Writer = percent if name == "accuracy" else decimal
    change: Writer = phrases.points if name == "accuracy" else decimal
    rows = [
        (
            rank.name,
            present(
                {
                    "Rank": rank.rank and str(rank.rank),
                    "Score": headline(rank.score, write),
                    "95% interval": span(rank.interval, write),
                    "Against top": change(rank.difference),
                    "Holm p": phrases.p_value(rank.p_value),
                }
            ),
        )
        for rank in ranks
    ]
    return tabulate(f"Ranked by {name}", "Run", rows)
