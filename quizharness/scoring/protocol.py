"""Everything in which runs were made differently."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

from quizharness.errors import InputError
from quizharness.runs.record import Record, Run
from quizharness.scoring.cells import content, weighting
from quizharness.scoring.comparison_results import ProtocolDifference

NAMED_IDS = 3


def require_same_questions(runs: Sequence[Run]) -> None:
    def contents(run: Run) -> dict[str, object]:
        return {question.id: content(question) for question in run.record.quiz.questions}

    ours = contents(runs[0])
    for run in runs[1:]:
        theirs = contents(run)
        faults = {
            "only in the first": [id_ for id_ in ours if id_ not in theirs],
            "only in the second": [id_ for id_ in theirs if id_ not in ours],
            "with other text, options or keys": [
                id_ for id_, asked in ours.items() if theirs.get(id_, asked) != asked
            ],
        }
        found = [
            f"{len(ids)} {fault} ({', '.join(ids[:NAMED_IDS])}{', …' * (len(ids) > NAMED_IDS)})"
            for fault, ids in faults.items()
            if ids
        ]
        names = runs[0].record.quiz.name, run.record.quiz.name
        if found and names[0] != names[1] and run.record.cell:
            raise InputError(
                f"The study has several quizzes, such as {names[0]} and {names[1]}. Name the runs "
                f"of one: quizharness compare {run.folder.parent.parent}/*/*"
            )
        if found:
            raise InputError(
                f"{runs[0].folder} and {run.folder} were asked different questions: "
                f"{'; '.join(found)}. Run both on one quiz, with the same --limit, --sample "
                "and --seed."
            )


def protocol_differences(runs: Sequence[Run]) -> tuple[ProtocolDifference, ...]:
    protocols = [dict(_flatten(_protocol(run.record))) for run in runs]
    names = dict.fromkeys(name for protocol in protocols for name in protocol)
    rows = ((name, tuple(protocol.get(name, "") for protocol in protocols)) for name in names)
    return tuple(ProtocolDifference(name, values) for name, values in rows if len(set(values)) > 1)


def _protocol(record: Record) -> dict[str, object]:
    quiz = record.quiz
    endpoint = asdict(record.endpoint)
    # The canary is a measurement, which differs a little between any two runs.
    del endpoint["canary"]
    for long in ("chat_template", "control_tokens"):
        endpoint[long] = _digest(endpoint[long]) if endpoint[long] else None
    return {
        "model": record.model,
        "method": record.method,
        "settings": record.settings.model_dump(),
        "wording": asdict(record.wording),
        "endpoint": endpoint,
        "quiz": {
            "name": quiz.name,
            "sha256": quiz.source.sha256,
            "common_text": quiz.common_text,
            "instruction": quiz.instruction,
            "weights": _digest(weighting(quiz)),
            "pinned": _digest(
                sorted((q.id, [o.pinned for o in q.options]) for q in quiz.questions)
            ),
        },
        "versions": record.versions,
    }


def _flatten(values: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, "" if value is None else str(value)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]
