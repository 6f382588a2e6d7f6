"""Building up a model's entry in the registry."""

import datetime
from pathlib import Path

from quizharness.backends.base import Connection, Endpoint
from quizharness.verify.results import PHASES, Check, Entry, PhaseName, Wording, status_of


def local_name(model: str) -> str:
    """A folder has one name, wherever the command is run."""
    return str(Path(model).resolve()) if Path(model).is_dir() else model


def blank_entry(connection: Connection, endpoint: Endpoint, wording: Wording) -> Entry:
    identity = dict(endpoint.identity)
    loaded = None if connection.api else connection.model
    return Entry(
        **dict(wording),
        model=local_name(loaded) if loaded else endpoint.full_name or endpoint.model,
        server="local" if loaded else endpoint.dialect,
        revision=identity.pop("revision", "") or identity.pop("fingerprint", ""),
        details={**identity, **endpoint.details},
        status="partial",
        phases={},
        date=datetime.date.today(),
    )


def same_weights(earlier: Entry, now: Entry) -> bool:
    """As far as the server tells."""
    marks = ("dtype", "digest", "snapshot", "fingerprint")
    return earlier.revision == now.revision and all(
        earlier.details.get(mark) == now.details.get(mark) for mark in marks
    )


def with_phase(entry: Entry, phase: PhaseName, checks: tuple[Check, ...]) -> Entry:
    known = {**entry.phases, phase: checks}
    phases = {name: known[name] for name in PHASES if name in known}
    remarks = [
        f"{check.name}: {'failed' if check.outcome == 'fail' else 'low'}"
        for some in phases.values()
        for check in some
        if check.outcome in ("fail", "note")
    ]
    changes = {"phases": phases, "status": status_of(phases), "note": "; ".join(remarks)}
    return entry.model_copy(update=changes)
