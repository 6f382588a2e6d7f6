"""Routes that describe the server and its model."""

from dataclasses import asdict

import torch
import transformers

from quizharness_server.routes.plumbing import json_router
from quizharness_server.service import CurrentCall
from quizharness_server.wire.replies import (
    Health,
    ModelEntry,
    ModelInfo,
    ModelList,
    TokenizerInfo,
)

router = json_router()


@router.get("/health")
@router.get("/v1/internal/health")
async def health(call: CurrentCall) -> Health:
    call.service.check_engine()
    return {"status": "ok"}


@router.get("/v1/models")
async def list_models(call: CurrentCall) -> ModelList:
    return {"object": "list", "data": [await retrieve_model(call.service.model_id, call)]}


@router.get("/v1/models/{model:path}")
async def retrieve_model(model: str, call: CurrentCall) -> ModelEntry:
    service = call.service
    service.check_model(model)
    return {
        "id": service.model_id,
        "object": "model",
        "created": service.started,
        "owned_by": "quizharness",
        "root": service.loaded.name,
        "max_model_len": service.loaded.context_length,
    }


@router.get("/tokenizer_info")
async def tokenizer_info(call: CurrentCall) -> TokenizerInfo:
    service = call.service
    tokenizer = service.encoder.tokenizer
    return {
        "bos_token": tokenizer.bos_token,
        "eos_token": tokenizer.eos_token,
        "pad_token": tokenizer.pad_token,
        "chat_template": service.chat.template,
        "adds_bos": bool(service.encoder.opening),
        "control_tokens": service.vocabulary.control_tokens,
    }


@router.get("/v1/internal/model/info")
async def model_info(call: CurrentCall) -> ModelInfo:
    service, loaded = call.service, call.service.loaded
    return {
        **await tokenizer_info(call),
        "model_name": service.model_id,
        "lora_names": [],
        "loader": "Transformers",
        "name": loaded.name,
        "revision": loaded.revision,
        "fingerprint": service.fingerprint,
        "dtype": loaded.dtype,
        "device": loaded.device,
        "parameters": loaded.parameters,
        "context_length": loaded.context_length,
        "vocab_size": loaded.vocab_size,
        "vision": loaded.processor is not None,
        "versions": {"torch": torch.__version__, "transformers": transformers.__version__},
        "max_prompts": service.limits.max_prompts,
        "limits": asdict(service.limits),
    }
