"""Results and registries as plain text."""

import textwrap
from collections.abc import Iterable, Sequence

from quizharness.verify.models import Verification
from quizharness.verify.results import PHASES, Check, Entry, outcome_of

_INDENT = " " * 10


def verification_text(result: Verification) -> str:
    entry = result.entry
    if entry is None or result.action != "ran":
        return f"{result.model}: {result.action} ({result.reason})"
    lines = [f"{entry.model}: {entry.status} (template {entry.template}, layout {entry.layout})"]
    for number, phase in enumerate(PHASES, 1):
        checks = entry.phases.get(phase, ())
        lines.append(f"  {number} {phase}: {outcome_of(checks) if checks else 'not run'}")
        lines += map(_check_text, checks)
    return "\n".join(lines)


def _check_text(check: Check) -> str:
    if check.outcome == "unchecked":
        return f"    -     {check.name}: not checked. {check.note}"
    score = "" if check.score is None else f": {check.score:g}"
    line = f"    {check.outcome:<5} {check.name}{score} (wanted: {check.threshold})"
    return f"{line}\n{textwrap.indent(check.note, _INDENT)}" if check.note else line


def registry_text(entries: Iterable[Entry]) -> str:
    header = ("model", "server", "template", "status", "1", "2", "3", "4")
    rows = [(*header, "mass", "accuracy", "date", "note"), *map(_row, entries)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _row(entry: Entry) -> Sequence[str]:
    outcomes = [outcome_of(entry.phases[p]) if p in entry.phases else "-" for p in PHASES]
    scores = {check.name: check.score for check in entry.phases.get("answers", ())}
    figures = (scores.get(name) for name in ("label mass", "accuracy"))
    return (
        *(entry.model, entry.server, entry.template, entry.status, *outcomes),
        *("-" if figure is None else f"{figure:.2f}" for figure in figures),
        *(str(entry.date), entry.note),
    )
