"""Run prompts that hold images, encoding each set of images once."""

import copy
from collections import OrderedDict
from typing import Any

import torch

from quizharness_server.engine.architecture import takes
from quizharness_server.jobs import Prompt

# A question's orders arrive together, so only the last few encodings are worth keeping.
MAX_ENCODINGS = 16
_ENCODER_STATES = ("last_hidden_state", "hidden_states", "attentions")


class ImageCache:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._reusable = takes(model, "mm_encoder_outputs")
        self._encodings: OrderedDict[str, Any] = OrderedDict()

    def forward(self, prompt: Prompt | None, inputs: dict[str, Any]) -> Any:
        """Call the model on `inputs` and the images of `prompt`, if it has any."""
        if prompt is None or prompt.vision is None:
            return self._model(**inputs)
        vision = dict(prompt.vision)
        encoding = self._encodings.get(prompt.images_digest)
        if encoding is not None:
            self._encodings.move_to_end(prompt.images_digest)
            del vision["pixel_values"]
            vision["mm_encoder_outputs"] = {"image": copy.copy(encoding)}
        length = inputs["input_ids"].shape[1]
        vision = {name: self._fit(name, value, length) for name, value in vision.items()}
        output = self._model(**vision | inputs)
        if self._reusable and prompt.images_digest and "image_outputs" in output:
            encoding = output.image_outputs
            # The encoder's own states are tens of times larger than what the language model takes.
            dropped = _ENCODER_STATES if "pooler_output" in encoding else ()
            kept = {name: value for name, value in encoding.items() if name not in dropped}
            self._encodings[prompt.images_digest] = type(encoding)(**kept)
            if len(self._encodings) > MAX_ENCODINGS:
                self._encodings.popitem(last=False)
        return output

    def _fit(self, name: str, value: Any, length: int) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        if name.endswith("token_type_ids"):
            # One entry a token, and the tokens run may be one fewer or, if generated, more.
            value = torch.nn.functional.pad(value, (0, length - value.shape[1]))
        dtype = self._model.dtype if value.is_floating_point() else value.dtype
        return value.to(self._model.device, dtype)
