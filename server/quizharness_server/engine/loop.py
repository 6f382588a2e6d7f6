"""The thread that runs the model, and the event loop's door to it. Nothing here imports torch."""

import asyncio
import logging
import threading
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import dataclass, field
from queue import SimpleQueue

from quizharness_server.engine.queue import FairQueue
from quizharness_server.engine.tasks import Outcome, Runner, StepError, Task
from quizharness_server.jobs import EngineStats, GenerateJob, JobError, ScoreJob, Scores, Step

logger = logging.getLogger(__name__)

# After this many good steps a halved budget doubles, since the pressure may have passed.
RECOVERY_STEPS = 16

Mailbox = asyncio.Queue[tuple[int, Outcome]]


@dataclass
class Lane:
    """One runner, the tasks waiting for it, and how many tokens a step may hold."""

    runner: Runner
    full_budget: int
    halvings: int = 0
    good_steps: int = 0
    suspects: Sequence[Task] = ()
    queue: FairQueue = field(default_factory=FairQueue)

    def step(self) -> None:
        try:
            served = self.runner.step(self.queue, max(1, self.full_budget >> self.halvings))
        except StepError as failure:
            self._back_off(failure)
            served = ()
        self.queue.end_turn(served)
        # Growing again while a suspect is left could bring the same failure back for ever.
        self.suspects = [task for task in self.suspects if not task.done]
        if self.halvings and not self.suspects:
            self.good_steps += 1
            if self.good_steps % RECOVERY_STEPS == 0:
                self.halvings -= 1

    def _back_off(self, failure: StepError) -> None:
        """Halve until the step fits in memory, or until the job at fault stands alone."""
        self.good_steps, self.suspects = 0, list(failure.tasks)
        reason = str(failure.__cause__).partition("\n")[0] or type(failure.__cause__).__name__
        if failure.divisible:
            logger.warning("A step of %d tokens failed (%s); halving.", failure.tokens, reason)
            self.halvings += 1
            while self.full_budget >> self.halvings > max(1, failure.tokens // 2):
                self.halvings += 1
            return
        logger.error("A job failed.", exc_info=failure.__cause__)
        self.halvings = 0
        for task in failure.tasks:
            task.finish(JobError(f"The model could not run this prompt: {reason}"))


class ThreadedEngine:
    """A job goes to the first lane whose runner accepts it; lanes take steps in turn."""

    def __init__(
        self, path: str, lanes: Sequence[Lane], cache_use: Callable[[], tuple[int, int]]
    ) -> None:
        self.path = path
        self._lanes = lanes
        self._cache_use = cache_use
        self._inbox: SimpleQueue[Sequence[Task]] = SimpleQueue()
        self._outbox: defaultdict[asyncio.AbstractEventLoop, list[tuple[Mailbox, int, Outcome]]]
        self._outbox = defaultdict(list)
        self._open_tasks: set[Task] = set()
        self._prompt_tokens = self._generated_tokens = 0
        self._closed = False
        self._thread = threading.Thread(target=self._work, name="engine", daemon=True)
        self._thread.start()

    async def score(self, jobs: Sequence[ScoreJob], request: object) -> list[Scores]:
        results = [Scores()] * len(jobs)
        tasks, mailbox = self._submit(jobs, request)
        try:
            for _ in tasks:
                index, outcome = await mailbox.get()
                if isinstance(outcome, JobError):
                    raise outcome
                assert isinstance(outcome, Scores)
                results[index] = outcome
        finally:
            self._withdraw(tasks)
        return results

    async def generate(self, job: GenerateJob, request: object) -> AsyncGenerator[Step, None]:
        if job.max_tokens < 1:
            return
        tasks, mailbox = self._submit([job], request)
        try:
            while True:
                _, outcome = await mailbox.get()
                if isinstance(outcome, JobError):
                    raise outcome
                assert isinstance(outcome, Step)
                self._generated_tokens += 1
                yield outcome
                if outcome.finish:
                    return
        finally:
            self._withdraw(tasks)

    def stats(self) -> EngineStats:
        started = [task.started for task in list(self._open_tasks) if not task.done]
        cached, capacity = self._cache_use()
        return EngineStats(
            queued_jobs=started.count(False),
            running_jobs=started.count(True),
            prompt_tokens=self._prompt_tokens,
            computed_tokens=sum(lane.runner.computed_tokens for lane in self._lanes),
            generated_tokens=self._generated_tokens,
            cached_tokens=cached,
            cache_capacity_tokens=capacity,
            stopped=self._closed,
        )

    def close(self) -> None:
        self._closed = True
        self._inbox.put(())
        self._thread.join()

    def _submit(
        self, jobs: Sequence[ScoreJob | GenerateJob], request: object
    ) -> tuple[list[Task], Mailbox]:
        if self._closed:
            raise JobError("The engine has stopped.")
        loop = asyncio.get_running_loop()
        mailbox: Mailbox = asyncio.Queue()

        def address(index: int) -> Callable[[Outcome], None]:
            return lambda outcome: self._outbox[loop].append((mailbox, index, outcome))

        tasks = [Task(job, request, address(index)) for index, job in enumerate(jobs)]
        if any(task.next_read < 0 for task in tasks):
            raise JobError("A prompt needs at least one token before those it scores.")
        self._open_tasks.update(tasks)
        self._prompt_tokens += sum(len(task.token_ids) for task in tasks)
        self._inbox.put(tasks)
        return tasks, mailbox

    def _withdraw(self, tasks: Sequence[Task]) -> None:
        for task in tasks:
            task.done = True
        self._open_tasks.difference_update(tasks)

    def _work(self) -> None:
        try:
            while not self._closed:
                self._take_new_tasks()
                for lane in self._lanes:
                    if lane.queue:
                        lane.step()
                self._post_outcomes()
        finally:
            # Whatever ended the loop, nobody may be left waiting.
            self._closed = True
            for task in list(self._open_tasks):
                task.finish(JobError("The engine has stopped."))
            self._post_outcomes()

    def _take_new_tasks(self) -> None:
        idle = not any(lane.queue for lane in self._lanes)
        while idle or not self._inbox.empty():
            idle = False
            for task in self._inbox.get():
                if task.next_read == task.length:
                    task.finish(Scores())
                else:
                    next(lane for lane in self._lanes if lane.runner.accepts(task)).queue.add(task)

    def _post_outcomes(self) -> None:
        """One wake-up a step: each costs the model's thread the interpreter lock."""
        while self._outbox:
            loop, letters = self._outbox.popitem()
            if not loop.is_closed():
                loop.call_soon_threadsafe(_deliver, letters)


def _deliver(letters: Sequence[tuple[Mailbox, int, Outcome]]) -> None:
    for mailbox, index, outcome in letters:
        mailbox.put_nowait((index, outcome))
