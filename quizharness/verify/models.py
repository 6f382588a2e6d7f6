"""Verifying models one after another, each saved as it is finished."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from quizharness.backends.base import Connection
from quizharness.blocking import block_on
from quizharness.errors import EndpointError, InputError, MissingExtra
from quizharness.prompts.catalogue import Catalogue
from quizharness.prompts.model_files import read_model_files
from quizharness.runs.plan import Paper
from quizharness.runs.session import prepare
from quizharness.runs.start import connection_to, open_backend
from quizharness.settings import Settings, read_settings
from quizharness.verify.answers import check_answers
from quizharness.verify.endpoint import check_endpoint, sample_prompts
from quizharness.verify.entries import blank_entry, local_name, same_weights, with_phase
from quizharness.verify.explanations import check_explanations
from quizharness.verify.local import against_transformers, estimate_memory
from quizharness.verify.registry import load_registry, save_entry
from quizharness.verify.results import PHASES, Check, Entry, PhaseName
from quizharness.verify.subject import Subject, easy_quiz, wording_of
from quizharness.verify.template import check_markup

log = logging.getLogger("quizharness")

_LATER_PHASES = {
    "template": check_markup,
    "answers": check_answers,
    "explanations": check_explanations,
}


@dataclass(frozen=True)
class Verification:
    """What became of one model."""

    model: str
    action: Literal["ran", "skipped", "would run", "error"]
    reason: str = ""
    # The new result, or the earlier one that made this run needless.
    entry: Entry | None = None
    exit_status: int = 0


def verify_models(
    models: str | Connection | Iterable[str | Connection] = (),
    *,
    api: str | None = None,
    registry: str | Path = "verified.json",
    phases: Sequence[int] = (1, 2, 3, 4),
    reverify: bool = False,
    retry_failed: bool = False,
    dry_run: bool = False,
    max_memory: int | None = None,
    report: Callable[[Verification], None] | None = None,
    template: str | None = None,
    promptdir: str | Path | None = None,
    layout: str | None = None,
    labels: str | None = None,
) -> list[Verification]:
    """Verify each model, or with only `api` the one served there, and update `registry`.

    `max_memory` is in bytes. `report` hears of each model as it is finished.
    """
    if not phases or not set(phases) <= {1, 2, 3, 4}:
        raise InputError("--phases takes numbers from 1 to 4, as in 1,2.")
    given = {"template": template, "promptdir": promptdir, "layout": layout, "labels": labels}
    settings = read_settings({name: value for name, value in given.items() if value is not None})
    # A bad layout, label set or registry is told before any model is loaded.
    Catalogue(settings.promptdir).layout(layout or "default", labels)
    load_registry(registry)
    verifier = _Verifier(
        Path(registry),
        settings,
        tuple(PHASES[number - 1] for number in sorted(set(phases))),
        reverify,
        retry_failed,
        dry_run,
        max_memory,
    )
    named = [models] if isinstance(models, str | Connection) else list(models)
    done = []
    for result in verifier.each([connection_to(model, api) for model in named or [Connection()]]):
        done.append(result)
        if report:
            report(result)
    return done


@dataclass(frozen=True)
class _Verifier:
    registry: Path
    settings: Settings
    phases: tuple[PhaseName, ...]
    reverify: bool
    retry_failed: bool
    dry_run: bool
    max_memory: int | None

    def each(self, connections: Sequence[Connection]) -> Iterator[Verification]:
        for connection in connections:
            try:
                yield self._without_loading(connection) or self._with_model(connection)
            except (InputError, EndpointError) as error:
                if len(connections) == 1 or isinstance(error, MissingExtra):
                    raise
                name = connection.model or "the server's model"
                yield Verification(name, "error", str(error), exit_status=error.exit_status)

    def _without_loading(self, connection: Connection) -> Verification | None:
        """A local model's small files tell whether it is worth loading."""
        if connection.api or not connection.model:
            return None
        name, due = local_name(connection.model), self.phases
        entry = load_registry(self.registry).find(name)
        # Whatever is wrong with the files, loading the model will say it better.
        with suppress(InputError):
            if entry and connection.revision in (None, entry.revision):
                wording = wording_of(self.settings, read_model_files(connection.model))
                same_precision = connection.dtype in (None, entry.details.get("dtype"))
                due = self._due(entry if same_precision and entry.worded_as(wording) else None)
        if entry and not due:
            return _skipped(entry)
        if (
            self.max_memory is not None
            and (needed := estimate_memory(connection)) > self.max_memory
        ):
            return Verification(name, "skipped", f"needs about {needed / 1e9:.1f} GB of memory")
        return _would_run(name, due) if self.dry_run else None

    def _due(self, entry: Entry | None) -> tuple[PhaseName, ...]:
        """`entry` is an earlier result that still holds."""
        if entry is None or self.reverify:
            return self.phases
        if entry.status == "failed":
            return self.phases if self.retry_failed else ()
        return tuple(phase for phase in self.phases if phase not in entry.phases)

    def _with_model(self, connection: Connection) -> Verification:
        result, compare = block_on(self._run_phases(connection))
        if result.action != "ran" or result.entry is None:
            return result
        entry = result.entry
        if compare:
            log.info("Phase 1: comparing with plain transformers")
            entry = with_phase(entry, "endpoint", (*entry.phases["endpoint"], compare()))
        save_entry(self.registry, entry)
        return replace(result, entry=entry, exit_status=_exit_status(entry))

    async def _run_phases(
        self, connection: Connection
    ) -> tuple[Verification, Callable[[], Check] | None]:
        """Also gives the check that must wait until the server has let go of the model."""
        async with open_backend(connection) as probed:
            paper = Paper.of(easy_quiz(), self.settings)
            subject = Subject((await prepare(probed, paper))[0], self.settings)
            endpoint = subject.backend.endpoint
            wording = wording_of(self.settings, endpoint)
            entry = blank_entry(connection, endpoint, wording)
            earlier = load_registry(self.registry).find(entry.model, entry.server)
            if earlier and not (earlier.worded_as(wording) and same_weights(earlier, entry)):
                earlier = None
            due = self._due(earlier)
            if earlier and not due:
                return _skipped(earlier), None
            if self.dry_run:
                return _would_run(entry.model, due), None
            for phase, checks in earlier.phases.items() if earlier else ():
                if phase not in due:
                    entry = with_phase(entry, phase, checks)
            compare = None
            for phase in due:
                log.info(f"Phase {PHASES.index(phase) + 1}: {phase}")
                if phase == "endpoint":
                    found, served = await check_endpoint(subject)
                    if served and not connection.api:
                        sample = sample_prompts(subject)
                        compare = partial(
                            against_transformers, connection, endpoint, sample, served
                        )
                else:
                    found = await _LATER_PHASES[phase](subject)
                entry = with_phase(entry, phase, tuple(found))
                # Each phase rests on those before it.
                if any(check.outcome == "fail" for check in found):
                    break
        return Verification(entry.model, "ran", entry=entry), compare


def _exit_status(entry: Entry) -> int:
    return 3 if entry.status == "failed" else 0


def _skipped(entry: Entry) -> Verification:
    flag = "--retry-failed" if entry.status == "failed" else "--reverify"
    reason = f"{entry.status} on {entry.date}; {flag} runs it again"
    return Verification(entry.model, "skipped", reason, entry, _exit_status(entry))


def _would_run(model: str, phases: Sequence[PhaseName]) -> Verification:
    return Verification(model, "would run", ", ".join(phases))
