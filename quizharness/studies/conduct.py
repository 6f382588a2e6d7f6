"""Running a study's cells: local models one after another, remote ones side by side."""

import logging
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from quizharness.blocking import all_of, block_on
from quizharness.errors import EndpointError, InputError
from quizharness.files import safe_name, write_atomically
from quizharness.report.export import export
from quizharness.report.page import build_report, notebook_html
from quizharness.runs.asker import Progress
from quizharness.runs.folder import REPORT, save_study
from quizharness.runs.plan import Plan
from quizharness.runs.result import Result
from quizharness.runs.session import prepare, run_in_folder
from quizharness.runs.start import any_endpoint, open_backend
from quizharness.scoring.study import analyse
from quizharness.scoring.study_results import StudySummary
from quizharness.studies.file import load_study
from quizharness.studies.grid import Study, Subject

log = logging.getLogger("quizharness")
TABLE = "table.csv"


@dataclass(frozen=True)
class StudySize:
    runs: int
    # With a reading of logprobs for each prompt, unless the study sets another method.
    requests: int

    def __str__(self) -> str:
        return f"{self.runs:,} runs, {self.requests:,} requests."


@dataclass(frozen=True, repr=False)
class StudyResult:
    folder: Path
    results: list[Result]
    summary: StudySummary
    # By model, why it could not be asked to the end.
    stopped: dict[str, str]

    @property
    def finished(self) -> bool:
        return not self.stopped and all(result.finished for result in self.results)

    def __repr__(self) -> str:
        return f"<StudyResult {self.folder}: {len(self.results)} runs>"

    def _repr_html_(self) -> str:
        return notebook_html(self.results)


def study_size(study: str | Path | Study) -> StudySize:
    """Count the requests, which also checks every layout and label set before any is sent."""
    loaded = study if isinstance(study, Study) else load_study(study)
    cells = [cell for subject in loaded.subjects for cell in loaded.cells(subject)]
    plans = (Plan(cell.paper, any_endpoint(cell.paper.settings)) for cell in cells)
    return StudySize(len(cells), sum(plan.requests() for plan in plans))


def run_study(
    study: str | Path | Study, *, outdir: str | Path = "runs", progress: Progress | None = None
) -> StudyResult:
    """Run or resume every cell. A model that cannot be reached does not stop the others."""
    loaded = study if isinstance(study, Study) else load_study(study)
    size = study_size(loaded)
    log.info(f"Study {loaded.name}: {size}")
    folder = Path(outdir) / "studies" / safe_name(loaded.name)
    conductor = _Conductor(loaded, folder, size, progress)
    block_on(conductor.ask_everyone())
    results = conductor.results()
    if not results:
        raise EndpointError("\n".join(f"{name}: {why}" for name, why in conductor.stopped.items()))
    write_atomically(folder / REPORT, build_report(results).encode())
    write_atomically(folder / TABLE, export(results, "csv").encode())
    summary = analyse([result.run for result in results])
    return StudyResult(folder, results, summary, conductor.stopped)


class _Conductor:
    def __init__(
        self, study: Study, folder: Path, size: StudySize, progress: Progress | None
    ) -> None:
        self._study = study
        self._folder = folder
        self._size = size
        self._progress = progress
        self._results: dict[str, list[Result]] = {subject.name: [] for subject in study.subjects}
        self._settled: dict[Path, int] = {}
        self.stopped: dict[str, str] = {}

    def results(self) -> list[Result]:
        return [result for results in self._results.values() for result in results]

    async def ask_everyone(self) -> None:
        # Models behind one URL take turns too: such a server often holds one at a time.
        queues: dict[str | None, list[Subject]] = {}
        for subject in self._study.subjects:
            queues.setdefault(subject.connection.api, []).append(subject)
        await all_of(map(self._ask_in_turn, queues.values()))

    async def _ask_in_turn(self, subjects: list[Subject]) -> None:
        for subject in subjects:
            try:
                await self._ask(subject)
            except (EndpointError, InputError) as error:
                self.stopped[subject.name] = str(error)

    async def _ask(self, subject: Subject) -> None:
        cells = list(self._study.cells(subject))
        images = any(cell.paper.has_images for cell in cells)
        first = cells[0].paper.quiz.questions[0]
        async with open_backend(subject.connection, images=images, sample=first) as backend:
            for cell in cells:
                backend, plan = await prepare(backend, cell.paper)
                wanted = cell.folder(self._folder)
                record = replace(plan.record(), model=subject.name, cell=cell.place)
                result = await run_in_folder(
                    backend, plan, record, wanted, partial(self._advance, wanted)
                )
                self._results[subject.name].append(result)
                save_study(self._folder, [each.run.folder for each in self.results()])
                if result.run.stopped:
                    self.stopped[subject.name] = result.run.stopped
                    return

    def _advance(self, cell: Path, done: int, _total: int) -> None:
        self._settled[cell] = done
        if self._progress:
            settled = sum(self._settled.values())
            self._progress(settled, max(settled, self._size.requests))
