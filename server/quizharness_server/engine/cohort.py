"""Sequences that decode together in the model's own cache. Rows leave, but none can join."""

from collections.abc import Sequence
from typing import Any

import torch

from quizharness_server.engine.architecture import takes
from quizharness_server.engine.images import ImageCache
from quizharness_server.jobs import Prompt


class Cohort:
    def __init__(self, model: Any, images: ImageCache, prompt: Prompt | None = None) -> None:
        """`prompt` matters only if it has images, and is then the only row."""
        self.cache: Any = None
        self._model = model
        self._images = images
        self._prompt = prompt if prompt and prompt.vision is not None else None
        self._width = 0
        # Models with multimodal RoPE keep this on the model between calls.
        self._rope_deltas: torch.Tensor | None = None

    def keep(self, rows: Sequence[int]) -> None:
        if self.cache is not None:
            self.cache.reorder_cache(torch.tensor(rows, device=self._model.device))

    def advance(self, sequences: Sequence[list[int]], use_cache: bool) -> torch.Tensor:
        """Logits after each sequence. With a cache, only their last tokens are new."""
        model, is_cold = self._model, self.cache is None
        self._width = max(map(len, sequences)) if is_cold else self._width + 1
        padding = torch.tensor([self._width - len(tokens) for tokens in sequences])
        positions = (torch.arange(self._width) - padding[:, None]).to(model.device)
        ids = [[0] * (self._width - len(s)) + s if is_cold else s[-1:] for s in sequences]
        inputs = {
            "input_ids": torch.tensor(ids, device=model.device),
            "attention_mask": (positions >= 0).long(),
            "use_cache": use_cache,
        }
        if takes(model, "position_ids") and self._prompt is None:
            inputs["position_ids"] = positions.clamp(min=0)[:, -len(ids[0]) :]
        if takes(model, "logits_to_keep"):
            inputs["logits_to_keep"] = 1
        if not is_cold:
            inputs["cache"] = self.cache
            # Purely recurrent models and multimodal RoPE take the mask to cover only new tokens.
            if all(self.cache.is_linear) or self._prompt is not None:
                del inputs["attention_mask"]
        if hasattr(model.base_model, "rope_deltas"):
            model.base_model.rope_deltas = self._rope_deltas
        output = self._images.forward(self._prompt if is_cold else None, inputs)
        self._rope_deltas = getattr(model.base_model, "rope_deltas", None)
        self.cache = output.get("cache") if use_cache else None
        logits: torch.Tensor = output.logits[:, -1]
        return logits
