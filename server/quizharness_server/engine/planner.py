"""Decide which tokens a step computes, each shared one once. Nothing here imports torch."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from quizharness_server.engine.prefixes import PrefixCache
from quizharness_server.engine.tasks import Task
from quizharness_server.jobs import GenerateJob

# A generation is admitted with room for only this many tokens. Most stop long before their limit,
# and pausing a few at the end costs less than a second round of steps for those kept out.
RESERVED_TOKENS = 32
# The share of slots and read rows that a request's further generations leave to other requests.
HEADROOM = 1 / 8


@dataclass(frozen=True, slots=True)
class Branch:
    """Consecutive rows of a step that lie on one path, and attend to it alone."""

    first_row: int
    positions: Sequence[int]
    slots: Sequence[int]


@dataclass(slots=True)
class Plan:
    """One flat batch. `rows` maps each slot to be written to its row."""

    tasks: list[Task] = field(default_factory=list)
    token_ids: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    rows: dict[int, int] = field(default_factory=dict)
    branches: list[Branch] = field(default_factory=list)
    # The rows that reach the output head, each with its index among them.
    read_rows: dict[int, int] = field(default_factory=dict)
    reads: list[tuple[Task, int]] = field(default_factory=list)


class Planner:
    def __init__(self, capacity: int, max_reads: int) -> None:
        self.cache = PrefixCache(capacity)
        self._max_reads = max_reads
        # In order of admission.
        self._paths: dict[Task, list[int]] = {}

    def forget(self) -> None:
        """After a failed step, whose slots may be half written. Tasks keep their tokens."""
        self.cache = PrefixCache(self.cache.capacity)
        self._paths.clear()

    def plan(self, tasks: Iterable[Task], budget: int) -> Plan:
        """Running generations first, then `tasks` in their order, until `budget` rows."""
        self._make_room()
        plan = Plan()
        decoding = [task for task in self._paths if task.generated_ids]
        for task in decoding:
            self._add(plan, task, budget)
        planned = set(decoding)
        crowded: set[int] = set()
        for task in tasks:
            if len(plan.rows) >= budget or len(plan.read_rows) >= self._max_reads:
                break
            if task in planned or (id(task.request) in crowded and task not in self._paths):
                continue
            if task in self._paths or self._admit(task):
                self._add(plan, task, budget)
            elif self._is_running(task.request):
                crowded.add(id(task.request))
            else:
                # Admitting others ahead of it could keep it waiting for ever. Those that hold
                # the room it needs must go on, though.
                for holder in [held for held in self._paths if held not in plan.tasks]:
                    self._add(plan, holder, budget)
                break
        return plan

    def _make_room(self) -> None:
        for task in [task for task in self._paths if task.done]:
            self.cache.release(self._paths.pop(task))
        # Generations outgrew their reserve: the newest wait, and find what is left of their path.
        while len(self._paths) > max(1, self.cache.available):
            self.cache.release(self._paths.popitem()[1])

    def _admit(self, task: Task) -> bool:
        path: list[int] = []
        self.cache.follow(path, task.token_ids, task.length)
        needed = _reserve(task, path) + sum(_reserve(*held) for held in self._paths.items())
        fits = needed <= self.cache.available
        if isinstance(task.job, GenerateJob) and self._is_running(task.request):
            fits = needed + self.cache.capacity * HEADROOM <= self.cache.available
            fits &= len(self._paths) < self._max_reads * (1 - HEADROOM)
        if fits:
            self._paths[task], task.started = path, True
        else:
            self.cache.release(path)
        return fits

    def _is_running(self, request: object) -> bool:
        return any(task.request is request for task in self._paths)

    def _add(self, plan: Plan, task: Task, budget: int) -> None:
        path = self._paths[task]
        self.cache.follow(path, task.token_ids, task.length)
        # The cache holds no logits, so a cached position that is to be read runs again.
        start = min(len(path), task.next_read)
        stop = min(
            task.length,
            start + budget - len(plan.rows),
            task.next_read + self._max_reads - len(plan.read_rows),
            len(path) + self.cache.available,
        )
        if stop <= start:
            return
        self.cache.grow(path, task.token_ids, stop)
        plan.tasks.append(task)
        if positions := [p for p in range(start, stop) if path[p] not in plan.rows]:
            plan.branches.append(Branch(len(plan.rows), positions, path[: positions[-1] + 1]))
        for position in positions:
            plan.rows[path[position]] = len(plan.rows)
            plan.token_ids.append(task.token_ids[position])
        plan.positions += positions
        for slot in path[task.next_read : stop]:
            index = plan.read_rows.setdefault(plan.rows[slot], len(plan.read_rows))
            plan.reads.append((task, index))


def _reserve(task: Task, path: Sequence[int]) -> int:
    return min(task.final_length, task.length + RESERVED_TOKENS) - len(path)
