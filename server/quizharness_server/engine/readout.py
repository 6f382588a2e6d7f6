"""Turn the logits of one step into results, with a few tensor calls for the whole batch."""

from collections.abc import Sequence
from itertools import islice

import torch

from quizharness_server.engine.sampling import is_plain_greedy, sample
from quizharness_server.engine.tasks import Task
from quizharness_server.jobs import GenerateJob, Position, ScoreJob, Scores

# A task, and the row of logits for its `next_read`. A task's reads come in order of position.
Read = tuple[Task, int]
Top = list[tuple[int, float]]


def read_out(logits: torch.Tensor, reads: Sequence[Read], eos_ids: frozenset[int]) -> None:
    """`logits` is (rows, vocabulary), and is overwritten. Tasks change only at the end."""
    if not reads:
        return
    logits = logits.float().contiguous()
    wanted = _wanted_ids(logits, reads, _best_ids(logits))
    logprobs, tops = _look_up(logits, reads, wanted)
    for (task, _), ids, values, top in zip(reads, wanted, logprobs, tops, strict=True):
        if task.done:
            continue
        if isinstance(task.job, GenerateJob):
            position = None if task.job.top is None else Position(ids[0], values[0], top)
            task.append(ids[0], position, eos_ids)
        elif task.next_read == len(task.token_ids) - 1:
            task.finish(Scores(task.positions, values, top))
        else:
            task.positions.append(Position(ids[0], values[0], top))
            task.next_read += 1
            if task.next_read == task.length:
                task.finish(Scores(task.positions))


def _best_ids(logits: torch.Tensor) -> list[int]:
    # NumPy's argmax is vectorised on a CPU, and torch's is not.
    ids = torch.from_numpy(logits.numpy().argmax(-1)) if logits.is_cpu else logits.argmax(-1)
    # A NaN counts as the largest entry. It fails the whole step, since it may be in the cache too.
    if not logits.gather(1, ids[:, None]).isfinite().all():
        raise ArithmeticError("its output is not a number; try --dtype float32")
    return ids.tolist()


def _wanted_ids(
    logits: torch.Tensor, reads: Sequence[Read], best_ids: list[int]
) -> list[Sequence[int]]:
    wanted: list[Sequence[int]] = []
    positions: dict[Task, int] = {}
    for task, row in reads:
        job = task.job
        if isinstance(job, ScoreJob):
            target = positions[task] = positions.get(task, task.next_read) + 1
            wanted.append(task.token_ids[target : target + 1] or job.next_ids or ())
        elif is_plain_greedy(job.sampling):
            wanted.append([best_ids[row]])
        else:
            wanted.append([sample(logits[row], job.sampling, task.generated_ids, task.random)])
    return wanted


def _look_up(
    logits: torch.Tensor, reads: Sequence[Read], wanted: Sequence[Sequence[int]]
) -> tuple[list[list[float]], list[Top]]:
    """For each read, the logprobs of its wanted tokens, and its likeliest tokens."""
    tops: list[Top] = [[] for _ in reads]
    if all(task.job.top is None for task, _ in reads):
        return [[] for _ in reads], tops
    logprobs = torch.log_softmax(logits, -1, out=logits)
    rows = [row for (_, row), ids in zip(reads, wanted, strict=True) for _ in ids]
    found = iter(logprobs[rows, [token_id for ids in wanted for token_id in ids]].tolist())
    if most := min(max(task.job.top or 0 for task, _ in reads), logprobs.shape[1]):
        values, ids = (part.tolist() for part in logprobs.topk(most))
        tops = [
            list(zip(ids[row], values[row], strict=True))[: task.job.top or 0]
            for task, row in reads
        ]
    return [list(islice(found, len(ids))) for ids in wanted], tops
