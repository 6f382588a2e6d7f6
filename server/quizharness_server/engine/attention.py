"""Attention for a flat batch whose keys and values live in a pool of slots.

The model sees one long row, so its matmuls are large. Here each branch of the prefix tree
attends to its own path alone, so attention stays as small as in separate passes.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import AttentionInterface

from quizharness_server.engine.planner import Branch, Plan

TREE_ATTENTION = "quizharness_tree"
# A bucket's bounds: keys gathered, and query-key pairs for each head.
MAX_BUCKET_KEYS = 16_384
MAX_BUCKET_PAIRS = 2**19
# Up to this many rows, reading keys in place beats gathering them.
MAX_SPARSE_ROWS = 2


class KeyValuePool:
    """Keys and values, each (slots, heads, width), for every attention call of a forward pass."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.layers: list[tuple[Tensor, Tensor]] = []

    def write(self, call: int, slots: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        if call == len(self.layers):
            # Left empty, so that on a CPU only the slots in use take memory.
            self.layers.append(
                (
                    key.new_empty(self.capacity, *key.shape[1:]),
                    value.new_empty(self.capacity, *value.shape[1:]),
                )
            )
        keys, values = self.layers[call]
        return keys.index_copy_(0, slots, key), values.index_copy_(0, slots, value)


@dataclass(frozen=True, slots=True)
class Shape:
    """All that a layer's indices and masks depend on; most models have one or two."""

    heads: int
    key_heads: int
    window: int | None
    device: torch.device
    dtype: torch.dtype


@dataclass(frozen=True, slots=True)
class Scoring:
    scale: float
    softcap: float | None
    sinks: Tensor | None

    def weights(self, scores: Tensor, mask: Tensor, heads: Tensor) -> Tensor:
        """Softmax of scaled `scores`; `heads` gives the query head of each row of them."""
        if self.softcap:
            scores = (scores / self.softcap).tanh() * self.softcap
        scores = scores + mask
        if self.sinks is None:
            return scores.softmax(-1, dtype=torch.float32).to(scores.dtype)
        scores = torch.cat([scores, self.sinks[heads][..., None].to(scores.dtype)], -1)
        return scores.softmax(-1, dtype=torch.float32)[..., :-1].to(scores.dtype)


class Bucket:
    """Branches of like size, padded to one batch by repeating their last row and slot."""

    def __init__(self, branches: Sequence[Branch], shape: Shape) -> None:
        counts = np.array([len(branch.positions) for branch in branches])[:, None]
        offsets = np.minimum(np.arange(counts.max()), counts - 1)
        rows = np.array([branch.first_row for branch in branches])[:, None] + offsets
        positions = _pad([branch.positions for branch in branches])
        # No row of a branch sees what precedes its first row's window.
        firsts = np.maximum(positions[:, :1] + 1 - (shape.window or positions.max() + 1), 0)
        slots = _pad([b.slots[first:] for b, first in zip(branches, firsts[:, 0], strict=True)])

        # Query heads that share a key head stand as extra rows, so keys are never repeated.
        group = shape.heads // shape.key_heads
        heads = np.arange(shape.heads).reshape(1, shape.key_heads, 1, group)
        queries = (rows[:, None, :, None] * shape.heads + heads).reshape(
            *rows.shape[:1], len(heads[0]), -1
        )
        self.queries = torch.from_numpy(queries).to(shape.device)  # (branches, key heads, rows)
        self.slots = torch.from_numpy(slots).to(shape.device)  # (branches, keys)
        self.heads = self.queries % shape.heads
        depths = torch.from_numpy((positions - firsts).repeat(group, 1)).to(shape.device)
        distance = depths[:, None, :, None] - torch.arange(slots.shape[1], device=shape.device)
        hidden = (
            distance < 0 if shape.window is None else (distance < 0) | (distance >= shape.window)
        )
        self.mask = torch.zeros_like(hidden, dtype=shape.dtype).masked_fill_(hidden, -torch.inf)

        self.pairs: Tensor | None = None
        is_cpu_float = shape.device.type == "cpu" and shape.dtype == torch.float32
        if is_cpu_float and rows.shape[1] <= MAX_SPARSE_ROWS:
            self.pairs = self._list_pairs(shape.key_heads)

    def _list_pairs(self, key_heads: int) -> Tensor:
        """A sparse matrix with an entry for each query and each of its keys in the pool."""
        keys = self.slots[:, None, None, :] * key_heads + torch.arange(key_heads)[:, None, None]
        columns = keys.expand(*self.queries.shape, -1).flatten()
        starts = torch.arange(self.queries.numel() + 1) * self.slots.shape[1]
        with warnings.catch_warnings(action="ignore"):  # "Sparse CSR support is in beta"
            return torch.sparse_csr_tensor(
                starts, columns, torch.zeros(len(columns)), check_invariants=False
            )

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, scoring: Scoring) -> Tensor:
        """`queries` is (rows * heads, width); the result has a row for each of `self.queries`."""
        queries = queries.index_select(0, self.queries.view(-1))
        if self.pairs is not None:
            return self._attend_in_place(self.pairs, queries, keys, values, scoring)
        queries = queries.view(*self.queries.shape, -1)
        keys, values = (
            pool.index_select(0, self.slots.view(-1)).unflatten(0, self.slots.shape).transpose(1, 2)
            for pool in (keys, values)
        )
        if scoring.softcap or scoring.sinks is not None:
            result = (
                scoring.weights(queries @ keys.mT * scoring.scale, self.mask, self.heads) @ values
            )
        else:
            result = functional.scaled_dot_product_attention(
                queries, keys, values, self.mask, scale=scoring.scale
            )
        return result.flatten(0, 2)

    def _attend_in_place(
        self, pairs: Tensor, queries: Tensor, keys: Tensor, values: Tensor, scoring: Scoring
    ) -> Tensor:
        """Paged attention from stock operators: a sampled matmul, then a weighted embedding sum."""
        keys = keys.flatten(0, 1)[: pairs.shape[1]]
        scores = torch.sparse.sampled_addmm(pairs, queries, keys.T, beta=0, alpha=scoring.scale)
        weights = scoring.weights(
            scores.values().view(*self.queries.shape, -1), self.mask, self.heads
        )
        return functional.embedding_bag(
            pairs.col_indices(),
            values.flatten(0, 1),
            pairs.crow_indices(),
            mode="sum",
            per_sample_weights=weights.reshape(-1),
            include_last_offset=True,
        )


class TreeStep:
    """One plan's attention. It travels through the model as a keyword of the forward call."""

    def __init__(self, plan: Plan, pool: KeyValuePool, windows: Sequence[int | None]) -> None:
        self._plan = plan
        self._pool = pool
        self._windows = windows
        self._layouts: dict[Shape, tuple[Tensor, list[Bucket], Tensor]] = {}
        self.calls = 0

    def attend(
        self, layer: int, query: Tensor, key: Tensor, value: Tensor, scoring: Scoring
    ) -> Tensor:
        """The tensors are (rows, heads, width), and so is the result."""
        shape = Shape(query.shape[1], key.shape[1], self._windows[layer], query.device, query.dtype)
        if shape not in self._layouts:
            self._layouts[shape] = self._lay_out(shape)
        slots, buckets, order = self._layouts[shape]
        keys, values = self._pool.write(self.calls, slots, key, value)
        self.calls += 1
        queries = query.flatten(0, 1)
        parts = [bucket.attend(queries, keys, values, scoring) for bucket in buckets]
        result = torch.cat(parts) if len(parts) > 1 else parts[0]
        return result.index_select(0, order).view(*query.shape[:2], -1)

    def _lay_out(self, shape: Shape) -> tuple[Tensor, list[Bucket], Tensor]:
        buckets = [Bucket(branches, shape) for branches in _group(self._plan.branches)]
        sources = torch.cat([bucket.queries.view(-1) for bucket in buckets])
        # A padded row repeats a real one, so either copy will do.
        order = sources.new_empty(len(self._plan.rows) * shape.heads)
        order[sources] = torch.arange(len(sources), device=shape.device)
        return torch.tensor(list(self._plan.rows), device=shape.device), buckets, order


def _group(branches: Sequence[Branch]) -> Iterator[list[Branch]]:
    """Fill each bucket until padding would waste more than another call costs."""
    bucket: list[Branch] = []
    keys = useful = 0
    pieces = [piece for branch in branches for piece in _split(branch)]
    for branch in sorted(pieces, key=lambda b: (len(b.positions), len(b.slots)), reverse=True):
        keys = max(keys, len(branch.slots))
        useful += len(branch.positions) * len(branch.slots)
        if bucket:
            gathered = (len(bucket) + 1) * keys
            pairs = gathered * len(bucket[0].positions)
            if gathered > MAX_BUCKET_KEYS or pairs > min(MAX_BUCKET_PAIRS, 1.1 * useful + 3000):
                yield bucket
                bucket, keys = [], len(branch.slots)
                useful = len(branch.positions) * keys
        bucket.append(branch)
    yield bucket


def _split(branch: Branch, rows: int = 128) -> Iterator[Branch]:
    """Early rows of a long branch see few of its keys, so pieces skip most of the masked half."""
    for start in range(0, len(branch.positions), rows):
        positions = branch.positions[start : start + rows]
        yield Branch(branch.first_row + start, positions, branch.slots[: positions[-1] + 1])


def _pad(lists: Sequence[Sequence[int]]) -> np.ndarray:
    padded = np.empty((len(lists), max(map(len, lists))), dtype=np.int64)
    for row, values in zip(padded, lists, strict=True):
        row[: len(values)], row[len(values) :] = values, values[-1]
    return padded


def _tree_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    tree_step: TreeStep,
    scaling: float | None = None,
    softcap: float | None = None,
    s_aux: Tensor | None = None,
    **others: Any,
) -> tuple[Tensor, None]:
    if attention_mask is not None or others.get("position_bias") is not None:
        raise NotImplementedError("the model biases attention by a token's place in the row")
    scoring = Scoring(scaling or query.shape[-1] ** -0.5, softcap, s_aux)
    query, key, value = (states[0].transpose(0, 1) for states in (query, key, value))
    return tree_step.attend(module.layer_idx, query, key, value, scoring)[None], None


AttentionInterface.register(TREE_ATTENTION, _tree_attention)
