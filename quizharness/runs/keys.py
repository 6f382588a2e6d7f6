"""The keys under which readings are stored. Run folders hold them, so they must not change."""

import hashlib
import json
from pathlib import Path

from quizharness.readings import Kind
from quizharness.runs.ledger import Ledger
from quizharness.runs.record import Record, Run
from quizharness.settings import Settings


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


def key_for(kind: Kind, answer_key: str, settings: Settings) -> str:
    """The key of what goes with an answer, which is thus stale whenever that answer is."""
    if kind == "answer":
        return answer_key
    if kind == "reasoning":
        return f"{answer_key}-reasoning"
    return f"{answer_key}-{kind}-{text_limit(kind, settings)}"


def text_limit(kind: Kind, settings: Settings) -> int:
    return settings.explain_tokens if kind == "explanation" else settings.reasoning_tokens


def gather_run(folder: Path, record: Record, ledger: Ledger) -> Run:
    """Pick the readings that the record's plan asks for."""
    settings = record.settings
    readings = {}
    for question_id, answer_keys in record.plan.items():
        keys = [key_for("reasoning", key, settings) for key in answer_keys]
        keys += answer_keys
        if settings.explain:
            keys.append(key_for("explanation", answer_keys[0], settings))
        if settings.free_reply:
            keys.append(key_for("free", answer_keys[0], settings))
        readings[question_id] = [reading for key in keys for reading in ledger.under(key)]
    return Run(folder, record, readings)
