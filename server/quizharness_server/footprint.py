"""The memory that a model will need, from its configuration. No weights are downloaded.

The request is JSON on standard input, and the answer is a number of bytes.
"""

import json
import sys
from typing import Any

import torch
import transformers

from quizharness_server.engine.loading import choose_device, choose_dtype

# For activations and the attention cache of short prompts, and for torch itself.
_HEADROOM = 1.2
_RUNTIME_BYTES = 500_000_000


def estimate_bytes(request: dict[str, Any]) -> int:
    trust = {"trust_remote_code": request["trust_remote_code"]}
    config = transformers.AutoConfig.from_pretrained(
        request["model"], revision=request["revision"], **trust
    )
    sees_images = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
    auto_class: Any = transformers.AutoModel if sees_images else transformers.AutoModelForCausalLM
    with torch.device("meta"):
        parameters = auto_class.from_config(config, **trust).num_parameters()
    dtype = choose_dtype(request["dtype"], choose_device(request["device"]))
    return int(parameters * dtype.itemsize * _HEADROOM) + _RUNTIME_BYTES


if __name__ == "__main__":
    print(estimate_bytes(json.load(sys.stdin)))
