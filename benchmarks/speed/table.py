"""One workload's trials, as a Markdown table."""

import math
from collections.abc import Mapping, Sequence
from statistics import median

from benchmarks.speed.trial import Trial
from benchmarks.speed.workloads import Answers, Workload

OURS = "quizharness"
REFERENCE = "one-at-a-time"
COLUMNS = ("Contender", "Seconds", "Times ours", "Of the limit", "Peak GB", "Error", "Same texts")


def table(workload: Workload, trials: Mapping[str, Sequence[Trial]], limit_seconds: float) -> str:
    seconds = {name: median(trial.seconds for trial in runs) for name, runs in trials.items()}
    rows = [COLUMNS, ("---",) * len(COLUMNS)]
    for name, runs in trials.items():
        times = sorted(trial.seconds for trial in runs)
        spread = f" ({times[0]:.2f} to {times[-1]:.2f})" if len(times) > 1 else ""
        peak = max(trial.peak_bytes or 0 for trial in runs)
        checks = ("", "")
        if REFERENCE in trials and name != REFERENCE:
            checks = _check(workload, runs[0].answers, trials[REFERENCE][0].answers)
        rows.append(
            (
                name,
                f"{seconds[name]:.2f}{spread}",
                f"{seconds[name] / seconds[OURS]:.2f}" if OURS in trials else "",
                f"{limit_seconds / seconds[name]:.0%}",
                f"{peak / 1e9:.2f}" if peak else "",
                *checks,
            )
        )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _check(workload: Workload, found: Answers, expected: Answers) -> tuple[str, str]:
    """The largest error in a label's probability, or in the logprob of an option's whole text."""
    scale = float if workload.worded else math.exp
    errors = [
        abs(scale(value) - scale(right))
        for values, rights in zip(found.logprobs, expected.logprobs, strict=True)
        for value, right in zip(values, rights, strict=True)
        if value is not None and right is not None
    ]
    same = sum(text == right for text, right in zip(found.texts, expected.texts, strict=True))
    return (
        f"{max(errors):.0e}" if errors else "",
        f"{same}/{len(found.texts)}" if found.texts else "",
    )
