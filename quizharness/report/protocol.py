"""All that decided a run's numbers, as named facts."""

from collections.abc import Sequence
from pathlib import PurePath

from quizharness.report.facts import Facts, present
from quizharness.report.sections import Entry

# These say the same as other facts, which tell what was really used.
_RESTATED = {"template", "layout", "system_prompt", "method"}
_PATHS = {"promptdir", "shots_file"}

Protocol = dict[str, Facts]


def protocol_of(entry: Entry) -> Protocol:
    """Reports get shared, so a file goes by its name without its folder."""
    record = entry.run.record
    endpoint, wording, source = record.endpoint, record.wording, record.quiz.source
    used = {
        "samples": record.method == "sampling",
        "normalise": record.method == "likelihood",
        "min_mass": record.method == "logprobs",
        "shots_as": record.settings.shots > 0,
        "explain_tokens": record.settings.explain,
    }
    settings = {
        name: _file_name(value) if name in _PATHS else _setting(value)
        for name, value in record.settings.model_dump(exclude=_RESTATED, exclude_none=True).items()
        if used.get(name, True)
    }
    top = f"top {endpoint.top_k}" if endpoint.logprobs == "top-k" else endpoint.logprobs
    groups: dict[str, dict[str, object]] = {
        "Model": {
            "name": record.model,
            "full name": _without_folder(endpoint.full_name),
            **{name: _without_folder(value) for name, value in endpoint.identity.items()},
            "server": endpoint.url or "bundled",
            "dialect": endpoint.dialect,
            "route": endpoint.route,
            "logprobs": top,
            "context length": endpoint.context_length and f"{endpoint.context_length:,}",
            **{name: _without_folder(value) for name, value in endpoint.details.items()},
        },
        "Quiz": {
            "name": record.quiz.name,
            "file": _file_name(source.path),
            "sha256": source.sha256,
            "rows": source.rows and f"{source.rows:,}",
            "asked": f"{len(record.quiz.questions):,}",
            "read as": "\n".join(source.notes),
        },
        "Prompt": {
            "template": _without_folder(wording.template),
            "chosen because": wording.reason,
            "template sha256": wording.template_sha256,
            "layout": _without_folder(wording.layout),
            "layout sha256": wording.layout_sha256,
            "system prompt": wording.system_prompt,
            "outline": wording.outline,
        },
        "Settings": {"method": record.method, "pooling": entry.summary.pooling, **settings},
        "Run": {"created": record.created, **record.versions},
    }
    return {title: present(facts) for title, facts in groups.items()}


def shared_and_own(entries: Sequence[Entry]) -> tuple[Protocol, list[Protocol]]:
    """What all the runs have in common, and what each has besides."""
    protocols = [protocol_of(entry) for entry in entries]

    common = {
        (title, name)
        for title, facts in protocols[0].items()
        for name, value in facts.items()
        if all(other[title].get(name) == value for other in protocols)
    }

    def part(protocol: Protocol, *, shared: bool) -> Protocol:
        groups = {
            title: {
                name: value for name, value in facts.items() if ((title, name) in common) == shared
            }
            for title, facts in protocol.items()
        }
        return {title: facts for title, facts in groups.items() if facts}

    return part(protocols[0], shared=True), [part(each, shared=False) for each in protocols]


def _setting(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(value) if isinstance(value, tuple) else str(value)


def _file_name(path: str) -> str:
    return path if path.startswith("hf:") else PurePath(path).name


def _without_folder(name: str) -> str:
    return PurePath(name).name if PurePath(name).is_absolute() else name
