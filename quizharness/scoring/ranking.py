"""Ranking several runs so that noise does not decide a place."""

from collections.abc import Callable, Sequence
from itertools import combinations

from quizharness.scoring.comparison_results import AccuracyDifference, AxisShift, Rank
from quizharness.scoring.results import Interval
from quizharness.scoring.significance import holm

LEVEL = 0.05


def rank(
    names: Sequence[str],
    scores: Sequence[tuple[float | None, Interval | None]],
    paired: Callable[[int, int], AccuracyDifference | AxisShift],
) -> tuple[Rank, ...]:
    """Every pair is tested, and all the tests are corrected together. Unscored runs come last."""
    known = {run: score for run, (score, _) in enumerate(scores) if score is not None}
    standing = sorted(known, key=lambda run: -known[run])
    tests = {pair: paired(*pair) for pair in combinations(standing, 2)}
    raw = {pair: test.p_value for pair, test in tests.items() if test.p_value is not None}
    adjusted = dict(zip(raw, holm(list(raw.values())), strict=True))
    wins = [
        pair if (tests[pair].difference or 0.0) < 0 else pair[::-1]
        for pair, p_value in adjusted.items()
        if p_value < LEVEL
    ]
    ranks = []
    for run in standing:
        against_top = tests.get((standing[0], run))
        ranks.append(
            Rank(
                rank=1 + sum(loser == run for _, loser in wins),
                run=run,
                name=names[run],
                score=known[run],
                interval=scores[run][1],
                difference=against_top.difference if against_top else None,
                p_value=adjusted.get((standing[0], run)),
                above=tuple(loser for winner, loser in wins if winner == run),
            )
        )
    unscored = [(run, name) for run, name in enumerate(names) if run not in known]
    return (*ranks, *(Rank(None, run, name, None, None, None, None, ()) for run, name in unscored))
