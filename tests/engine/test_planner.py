"""The planner against a stand-in model whose cache holds the whole prefix behind each slot."""

import random

import pytest

from quizharness_server.engine.planner import Planner
from quizharness_server.engine.queue import FairQueue
from quizharness_server.engine.tasks import Task
from quizharness_server.jobs import GenerateJob, Prompt, ScoreJob, Scores


def scoring(ids, request="r", scored=0):
    return Task(ScoreJob(Prompt(ids), scored, next_ids=()), request, lambda _: None)


def generation(ids, max_tokens, request="r"):
    return Task(GenerateJob(Prompt(ids), max_tokens), request, lambda _: None)


class Simulation:
    def __init__(self, capacity, max_reads=64):
        self.planner, self.queue = Planner(capacity, max_reads), FairQueue()
        self.capacity, self.max_reads = capacity, max_reads
        self.memory = {}
        self.computed = 0

    def add(self, *tasks):
        for task in tasks:
            self.queue.add(task)

    def step(self, budget):
        plan = self.planner.plan(self.queue, budget)
        assert len(plan.rows) <= budget
        assert len(plan.read_rows) <= self.max_reads
        assert all(0 <= slot < self.capacity for slot in plan.rows)
        self.computed += len(plan.rows)
        for slot, row in plan.rows.items():
            self.memory[slot] = (plan.token_ids[row], plan.positions[row])
        seen = {}
        for branch in plan.branches:
            for row, position in enumerate(branch.positions, branch.first_row):
                seen[row] = [self.memory[slot] for slot in branch.slots[: position + 1]]
        assert sorted(seen) == list(range(len(plan.rows)))
        for task, index in plan.reads:
            prefix = task.token_ids[: task.next_read + 1]
            assert seen[list(plan.read_rows)[index]] == [(t, p) for p, t in enumerate(prefix)]
            if isinstance(task.job, GenerateJob):
                task.append(sum(prefix) % 3, None, frozenset())
            elif (next_read := task.next_read + 1) < task.length:
                task.next_read = next_read
            else:
                task.finish(Scores())
        self.queue.end_turn(plan.tasks)

    def finish(self, budget):
        for _ in range(20_000):
            if not self.queue:
                return
            self.step(budget)
        pytest.fail("some task never finished")


@pytest.mark.parametrize("seed", range(60))
def test_every_read_sees_exactly_its_own_prefix(seed, monkeypatch):
    # So that generations outgrow their reserve, and are put back in the queue.
    monkeypatch.setattr("quizharness_server.engine.planner.RESERVED_TOKENS", 2)
    rng = random.Random(seed)
    simulation = Simulation(rng.choice([40, 70, 500]), rng.choice([1, 4, 64]))
    tasks = []
    for _ in range(40):
        ids, request = rng.choices(range(3), k=rng.randint(1, 20)), rng.choice("abc")
        if rng.random() < 0.5:
            tasks.append(scoring(ids, request, rng.randrange(len(ids))))
        else:
            tasks.append(generation(ids, rng.randint(1, 20), request))
        simulation.add(tasks[-1])
        if rng.random() < 0.1:
            rng.choice(tasks).done = True
        if rng.random() < 0.4:
            simulation.step(rng.randint(1, 30))
    simulation.finish(rng.randint(1, 30))
    simulation.step(1)
    assert all(task.done for task in tasks)
    assert simulation.planner.cache.available == simulation.capacity


@pytest.mark.parametrize("budget", [1, 3, 100])
def test_each_distinct_token_is_computed_once(budget):
    simulation = Simulation(100)
    simulation.add(scoring([1, 2, 3, 4]), scoring([1, 2, 5]), scoring([1, 2, 3, 6, 7]))
    simulation.finish(budget)
    assert simulation.computed == 7


def test_a_header_in_use_outlives_the_questions_after_it():
    simulation = Simulation(30)
    for question in range(20):
        simulation.add(scoring([0] * 20 + [question + 1] * 5))
        simulation.finish(100)
    assert simulation.computed == 20 + 20 * 5


@pytest.mark.parametrize("huge", [scoring, lambda ids, request: generation(ids, 500, request)])
@pytest.mark.parametrize("small", [scoring, lambda ids, request: generation(ids, 1, request)])
def test_a_small_request_does_not_wait_for_a_huge_one(huge, small):
    simulation = Simulation(2000, max_reads=16)
    simulation.add(*(huge([index] * 30, "huge") for index in range(300)))
    for _ in range(20):
        simulation.step(64)
    simulation.add(task := small([1000] * 10, "small"))
    simulation.step(64)
    simulation.step(64)
    assert task.done
