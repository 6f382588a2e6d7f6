"""Three ways to compute one bucket's attention from stock operators, all with the same result.

Queries come as (rows * heads, width), and the pool's keys and values as (slots * key heads, width).
Query heads that share a key head stand as extra rows, so that keys are never repeated.
"""

import warnings
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from quizharness_server.engine.buckets import Bucket
from quizharness_server.engine.cpu import has_onednn

# Up to this many rows a branch, reading keys in place beats gathering them.
MAX_IN_PLACE_ROWS = 2
# From this many query-key pairs for each head, oneDNN's speed repays its cost a call.
MIN_CONVOLVED_PAIRS = 20_000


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


class Gathered:
    """Copies each branch's keys and values out of the pool. Works on every device."""

    def __init__(self, bucket: Bucket, shape: Shape) -> None:
        rows, slots, depths = (
            torch.from_numpy(indices).to(shape.device)
            for indices in (bucket.rows, bucket.slots, bucket.depths)
        )
        heads = torch.arange(shape.heads, device=shape.device).view(shape.key_heads, 1, -1)
        key_heads = torch.arange(shape.key_heads, device=shape.device)[:, None]
        # Both are (branches, key heads, ...), and a result has a row for each of `queries`.
        self.queries = (rows[:, None, :, None] * shape.heads + heads).flatten(2)
        self.keys = slots[:, None] * shape.key_heads + key_heads
        self._heads = shape.heads

        depths = depths.repeat_interleave(heads.shape[2], 1)[:, None, :, None]
        places = torch.arange(slots.shape[1], device=shape.device)
        hidden = places > depths
        if shape.window:
            hidden |= places <= depths - shape.window
        self.mask = torch.zeros_like(hidden, dtype=shape.dtype).masked_fill_(hidden, -torch.inf)

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, scoring: Scoring) -> Tensor:
        queries = _take(queries, self.queries)
        keys, values = _take(keys, self.keys), _take(values, self.keys)
        if scoring.softcap or scoring.sinks is not None:
            return (self._softmax(queries @ keys.mT, scoring) @ values).flatten(0, 2)
        return functional.scaled_dot_product_attention(
            queries, keys, values, self.mask, scale=scoring.scale
        ).flatten(0, 2)

    def _softmax(self, products: Tensor, scoring: Scoring) -> Tensor:
        """Overwrites `products`, which has a last axis of keys for each of `self.queries`."""
        scale = scoring.scale
        if scoring.softcap:
            products, scale = products.mul_(scale / scoring.softcap).tanh_(), scoring.softcap
        scores = torch.add(self.mask, products, alpha=scale, out=products)
        if scoring.sinks is None:
            return torch.softmax(scores, -1, out=scores)
        sinks = scoring.sinks[self.queries % self._heads, None].to(scores.dtype)
        return torch.cat([scores, sinks], -1).softmax(-1)[..., :-1].contiguous()


class InPlace(Gathered):
    """Paged attention for decoding on a CPU: a sampled matmul, then a weighted embedding sum."""

    def __init__(self, bucket: Bucket, shape: Shape) -> None:
        super().__init__(bucket, shape)
        self._columns = self.keys[:, :, None].expand(*self.queries.shape, -1).flatten()
        self._starts = torch.arange(self.queries.numel() + 1) * self.keys.shape[2]
        # Padding repeats columns, and torch wants no more entries than cells.
        size = (self.queries.numel(), max(int(self.keys.max()) + 1, self.keys.shape[2]))
        with warnings.catch_warnings(action="ignore"):  # "Sparse CSR support is in beta"
            self._pairs = torch.sparse_csr_tensor(
                self._starts,
                self._columns,
                torch.zeros(len(self._columns)),
                size,
                check_invariants=False,
            )

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, scoring: Scoring) -> Tensor:
        queries, keys = queries.index_select(0, self.queries.view(-1)), keys[: self._pairs.shape[1]]
        products = torch.sparse.sampled_addmm(self._pairs, queries, keys.T, beta=0).values()
        weights = self._softmax(products.view(*self.queries.shape, -1), scoring).view(-1)
        return functional.embedding_bag(
            self._columns,
            values,
            self._starts,
            mode="sum",
            per_sample_weights=weights,
            include_last_offset=True,
        )


class Convolved(Gathered):
    """A grouped 1x1 convolution is a batched matmul, and torch's only float32 one on oneDNN."""

    def __init__(self, bucket: Bucket, shape: Shape) -> None:
        super().__init__(bucket, shape)
        # Rows become pixels, and each branch's key head a group of channels.
        self.queries = self.queries.permute(2, 0, 1).contiguous()
        self.mask = self.mask.permute(2, 0, 1, 3).contiguous()

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, scoring: Scoring) -> Tensor:
        pixels, groups = len(self.queries), self.queries[0].numel()
        keys, values = (_take(pool, self.keys.view(-1))[..., None, None] for pool in (keys, values))
        image = _take(queries, self.queries).view(1, pixels, 1, -1).permute(0, 3, 1, 2)
        products = functional.conv2d(image, keys, groups=groups).permute(0, 2, 3, 1)
        weights = self._softmax(products.reshape(*self.queries.shape, -1), scoring)
        image = weights.reshape(1, pixels, 1, -1).permute(0, 3, 1, 2)
        result = functional.conv_transpose2d(image, values, groups=groups).permute(0, 2, 3, 1)
        return result.reshape(self.queries.numel(), -1)


def choose_kernel(bucket: Bucket, shape: Shape) -> Gathered:
    if shape.device.type == "cpu" and shape.dtype == torch.float32:
        if bucket.rows.shape[1] <= MAX_IN_PLACE_ROWS:
            return InPlace(bucket, shape)
        if has_onednn() and bucket.rows.shape[1] * bucket.slots.size >= MIN_CONVOLVED_PAIRS:
            return Convolved(bucket, shape)
    return Gathered(bucket, shape)


def _take(rows: Tensor, indices: Tensor) -> Tensor:
    return rows.index_select(0, indices.view(-1)).view(*indices.shape, -1)
