"""Label probabilities from plain transformers, one prompt at a time, to check the server by.

It shares no code with the engine. The request is JSON on standard input; the answer is one line
of JSON, with each label's probability after each prompt.
"""

import json
import sys
from typing import Any

import torch
import transformers


def label_probabilities(request: dict[str, Any]) -> list[list[float]]:
    name, device = request["model"], request["device"]
    source = {key: request[key] for key in ("revision", "trust_remote_code")}
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, **source)
    config = transformers.AutoConfig.from_pretrained(name, **source)
    sees_images = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
    auto_class: Any = (
        transformers.AutoModelForImageTextToText
        if sees_images
        else transformers.AutoModelForCausalLM
    )
    placement = "auto" if device in (None, "cuda") else device
    model = auto_class.from_pretrained(name, dtype=request["dtype"], device_map=placement, **source)
    texts = tokenizer.batch_decode([[token_id] for token_id in range(len(tokenizer))])

    results = []
    for prompt in request["prompts"]:
        has_bos = bool(tokenizer.bos_token) and prompt["text"].startswith(tokenizer.bos_token)
        ids = tokenizer(prompt["text"], add_special_tokens=not has_bos, return_tensors="pt")
        with torch.inference_mode():
            logits = model(input_ids=ids.input_ids.to(model.device)).logits[0, -1]
        following = list(zip(texts, logits.float().softmax(-1).tolist(), strict=False))
        results.append(
            [
                sum(p for text, p in following if text in (label, f" {label}"))
                for label in prompt["labels"]
            ]
        )
    return results


if __name__ == "__main__":
    print(json.dumps(label_probabilities(json.load(sys.stdin))))
