"""Waiting tasks, ordered so that requests take turns. Nothing here imports torch."""

from collections import deque
from collections.abc import Iterable, Iterator

from quizharness_server.engine.tasks import Task


class FairQueue:
    def __init__(self) -> None:
        # Keyed by the request's id, which its tasks keep alive. The longest unserved comes first.
        self._requests: dict[int, deque[Task]] = {}

    def __bool__(self) -> bool:
        return bool(self._requests)

    def add(self, task: Task) -> None:
        self._requests.setdefault(id(task.request), deque()).append(task)

    def __iter__(self) -> Iterator[Task]:
        """Each request's first task, then each one's second, and so on."""
        turns = deque(iter(tasks) for tasks in self._requests.values())
        while turns:
            if task := next((task for task in turns[0] if not task.done), None):
                yield task
                turns.rotate(-1)
            else:
                turns.popleft()

    def end_turn(self, served: Iterable[Task]) -> None:
        """Send the requests just served to the back, and forget finished tasks."""
        for key in dict.fromkeys(id(task.request) for task in served):
            self._requests[key] = self._requests.pop(key)
        for key, tasks in list(self._requests.items()):
            while tasks and tasks[0].done:
                tasks.popleft()
            if not tasks:
                del self._requests[key]
