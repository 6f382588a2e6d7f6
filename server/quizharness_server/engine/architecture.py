"""What a model's config says about sharing work between prompts, and how to check it."""

import inspect
import sys
from typing import Any

import torch
from transformers.cache_utils import get_layer_types_and_kwargs

NO_LIMIT = sys.maxsize


def attention_windows(config: Any) -> list[int | None] | None:
    """Each layer's sliding window; None if some layer mixes tokens in a way a tree would break."""
    config = config.get_text_config(decoder=True)
    kinds, settings = get_layer_types_and_kwargs(config)
    if not set(kinds) <= {"full_attention", "sliding_attention"} or getattr(config, "alibi", False):
        return None
    return [setting.get("sliding_window") for setting in settings]


def rope_switch(config: Any) -> int:
    """The longest sequence whose RoPE frequencies do not depend on the longest in its batch."""
    config = config.get_text_config(decoder=True)
    rope = getattr(config, "rope_parameters", None) or {}
    limit = NO_LIMIT
    for settings in [rope, *(value for value in rope.values() if isinstance(value, dict))]:
        if settings.get("rope_type") == "longrope":
            limit = min(limit, settings["original_max_position_embeddings"])
        elif "dynamic" in settings.get("rope_type", ""):
            limit = min(limit, config.max_position_embeddings)
    return limit


def takes(model: Any, keyword: str) -> bool:
    return keyword in inspect.signature(model.forward).parameters


def probe_ids(config: Any, count: int) -> list[int]:
    """Ordinary tokens: special ones sit at the ends of a vocabulary."""
    size = config.get_text_config(decoder=True).vocab_size
    return [size // 8 + index * 37 % (size // 4) for index in range(count)]


def agree(found: torch.Tensor, expected: torch.Tensor, dtype: torch.dtype) -> bool:
    """Whether two sets of logits differ by no more than rounding in `dtype` explains."""
    found, expected = found.float().log_softmax(-1), expected.float().log_softmax(-1)
    tolerance = 1e-4 if dtype == torch.float32 else 12 * torch.finfo(dtype).eps
    errors = (found - expected).abs().mean(-1) / expected.std(-1)
    return bool(errors.max() < tolerance)
