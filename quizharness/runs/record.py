"""A run as it is stored: `run.json` and the readings that belong to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from quizharness.backends.base import Endpoint
from quizharness.quiz.model import Quiz
from quizharness.readings import Kind, Reading
from quizharness.settings import Method, Settings

FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class Wording:
    """The templates as they were used."""

    template: str
    template_sha256: str
    # Why this template was chosen.
    reason: str
    layout: str
    layout_sha256: str
    system_prompt: str | None
    opening: str
    # A whole prompt, with QUESTION and ANSWER in place of the texts.
    outline: str


@dataclass(frozen=True, slots=True)
class Record:
    # The model's name, with `--addname`.
    model: str
    method: Method
    settings: Settings
    endpoint: Endpoint
    wording: Wording
    quiz: Quiz
    # By question id, the keys of the answer readings that it needs; the file's order comes first.
    plan: Mapping[str, tuple[str, ...]]
    # Its place in a study: model, quiz, persona, layout and labels.
    cell: Mapping[str, str] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)
    created: str = ""
    format: int = FORMAT_VERSION


@dataclass(frozen=True, slots=True)
class Run:
    folder: Path
    record: Record
    # By question id, in the plan's order. No stale ones, and a failure only until it is retried.
    # A question may have several explanations, each for another `choice`.
    readings: Mapping[str, Sequence[Reading]]
    # Why the asking just stopped early, such as a spent token budget. It is not stored.
    stopped: str | None = None

    def readings_of(self, question_id: str, kind: Kind = "answer") -> list[Reading]:
        return [each for each in self.readings.get(question_id, ()) if each.kind == kind]
