"""Attention for a flat batch whose keys and values live in a pool of slots.

The model sees one long row, so its matmuls are large. Here each branch of the prefix tree
attends to its own path alone, so attention stays as small as in separate passes.
"""

from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

from quizharness_server.engine.buckets import KEY_MULTIPLE, fill_buckets
from quizharness_server.engine.kernels import Scoring, Shape, choose_kernel
from quizharness_server.engine.planner import Plan

TREE_ATTENTION = "quizharness_tree"
# How many query-key pairs cost as much as one more call of a kernel.
CPU_SPARE_PAIRS = 8_000
GPU_SPARE_PAIRS = 200_000


class KeyValuePool:
    """Keys and values, each (slots, heads, width), for every attention call of a forward pass."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.layers: list[tuple[Tensor, Tensor]] = []

    def write(self, call: int, slots: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        if call == len(self.layers):
            # Left empty, so that on a CPU only the slots in use take memory.
            size = self.capacity + KEY_MULTIPLE
            self.layers.append(
                (key.new_empty(size, *key.shape[1:]), value.new_empty(size, *value.shape[1:]))
            )
        keys, values = self.layers[call]
        keys.index_copy_(0, slots, key)
        values.index_copy_(0, slots, value)
        return keys.flatten(0, 1), values.flatten(0, 1)


class Layout:
    """A plan's indices and masks, made once for all layers of one shape."""

    def __init__(self, plan: Plan, shape: Shape) -> None:
        self.slots = torch.tensor(list(plan.rows), device=shape.device)
        spare_pairs = CPU_SPARE_PAIRS if shape.device.type == "cpu" else GPU_SPARE_PAIRS
        buckets = fill_buckets(plan.branches, shape.window, spare_pairs)
        self.kernels = [choose_kernel(bucket, shape) for bucket in buckets]
        sources = torch.cat([kernel.queries.view(-1) for kernel in self.kernels])
        # Where each query's result lies. A padded row repeats a real one, so either copy will do.
        self.order = sources.new_empty(len(plan.rows) * shape.heads)
        self.order[sources] = torch.arange(len(sources), device=shape.device)


class TreeStep:
    """One plan's attention. It travels through the model as a keyword of the forward call."""

    def __init__(self, plan: Plan, pool: KeyValuePool) -> None:
        self._plan = plan
        self._pool = pool
        self._layouts: dict[Shape, Layout] = {}
        # The sliding window that the model asked for, in each call so far.
        self.windows: list[int | None] = []

    def attend(
        self, query: Tensor, key: Tensor, value: Tensor, window: int | None, scoring: Scoring
    ) -> Tensor:
        """The tensors are (rows, heads, width), and so is the result."""
        shape = Shape(query.shape[1], key.shape[1], window, query.device, query.dtype)
        if (layout := self._layouts.get(shape)) is None:
            layout = self._layouts[shape] = Layout(self._plan, shape)
        keys, values = self._pool.write(len(self.windows), layout.slots, key, value)
        self.windows.append(window)
        queries = query.flatten(0, 1)
        parts = [kernel.attend(queries, keys, values, scoring) for kernel in layout.kernels]
        result = torch.cat(parts) if len(parts) > 1 else parts[0]
        return result.index_select(0, layout.order).view(*query.shape[:2], -1)


def _tree_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    tree_step: TreeStep,
    scaling: float | None = None,
    sliding_window: int | None = None,
    softcap: float | None = None,
    s_aux: Tensor | None = None,
    **others: Any,
) -> tuple[Tensor, None]:
    if attention_mask is not None or others.get("position_bias") is not None:
        raise NotImplementedError("the model biases attention by a token's place in the row")
    scoring = Scoring(scaling or query.shape[-1] ** -0.5, softcap, s_aux)
    query, key, value = (states[0].transpose(0, 1) for states in (query, key, value))
    return tree_step.attend(query, key, value, sliding_window or None, scoring)[None], None


AttentionInterface.register(TREE_ATTENTION, _tree_attention)
