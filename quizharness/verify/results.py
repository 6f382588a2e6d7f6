"""What verifying a model finds. A registry file holds these."""

import datetime
from collections.abc import Mapping
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

PhaseName = Literal["endpoint", "template", "answers", "explanations"]
PHASES: tuple[PhaseName, ...] = ("endpoint", "template", "answers", "explanations")
# note: short of its threshold, but no reason to fail. unchecked: this server cannot show it.
Outcome = Literal["pass", "fail", "note", "unchecked"]
Status = Literal["verified", "failed", "partial"]


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Check(Stored):
    name: str
    outcome: Outcome
    score: float | None = None
    threshold: str = ""
    # What went wrong and what to do, or why it could not be checked.
    note: str = ""


def at_most(name: str, score: float, limit: float, advice: str) -> Check:
    return judged(name, score, score <= limit, f"at most {limit:g}", advice)


def at_least(name: str, score: float, limit: float, advice: str) -> Check:
    return judged(name, score, score >= limit, f"at least {limit:.3g}", advice)


def judged(name: str, score: float | None, passed: bool, threshold: str, advice: str) -> Check:
    return Check(
        name=name,
        outcome="pass" if passed else "fail",
        score=None if score is None else float(f"{score:.4g}"),
        threshold=threshold,
        note="" if passed else advice,
    )


def as_note(check: Check) -> Check:
    return check.model_copy(update={"outcome": "note"}) if check.outcome == "fail" else check


def unchecked(name: str, why: str) -> Check:
    return Check(name=name, outcome="unchecked", note=why)


def outcome_of(checks: tuple[Check, ...]) -> Outcome:
    worst_first: tuple[Outcome, ...] = ("fail", "note", "pass")
    found = {check.outcome for check in checks}
    return next((outcome for outcome in worst_first if outcome in found), "unchecked")


Phases = Mapping[PhaseName, tuple[Check, ...]]


def status_of(phases: Phases) -> Status:
    if any(outcome_of(checks) == "fail" for checks in phases.values()):
        return "failed"
    return "verified" if set(PHASES[:3]) <= set(phases) else "partial"


class Wording(Stored):
    """How the model was asked. A result holds only while this stays the same."""

    template: str
    template_sha256: str
    layout: str
    layout_sha256: str
    labels: str


class Entry(Wording):
    model: str = Field(min_length=1)
    # The server's dialect; "local" for a model that verify loaded itself.
    server: str
    revision: str = ""
    # The precision, the device and versions, as far as the server tells them.
    details: Mapping[str, str] = Field(default_factory=dict)
    status: Status
    phases: Phases
    date: datetime.date
    note: str = ""

    @model_validator(mode="after")
    def _status_follows_from_phases(self) -> Self:
        if self.status != status_of(self.phases):
            raise ValueError(f"its phases make it {status_of(self.phases)}, not {self.status}")
        return self

    def worded_as(self, wording: Wording) -> bool:
        return all(getattr(self, name) == value for name, value in wording)
