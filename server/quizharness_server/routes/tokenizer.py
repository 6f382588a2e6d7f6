"""The tokenizer's routes, in vLLM's spelling and in text-generation-webui's."""

from fastapi import Response

from quizharness_server.chat import rendering_size
from quizharness_server.limits import check_count
from quizharness_server.offload import offload
from quizharness_server.routes.plumbing import json_router, reply
from quizharness_server.service import CurrentCall, Service
from quizharness_server.wire.replies import Decoded, Encoded, PromptText, Tokenized
from quizharness_server.wire.requests import (
    ChatPromptRequest,
    EncodeRequest,
    TokenizeRequest,
    TokensRequest,
)

router = json_router()


async def _encode(service: Service, text: str, add_special_tokens: bool = True) -> list[int]:
    [ids] = await service.encoder.encode([text])
    return service.encoder.opened(ids) if add_special_tokens else ids


async def _decode(service: Service, ids: list[int]) -> str:
    check_count(len(ids), service.limits.max_request_tokens, "tokens", "tokens")
    service.encoder.check_ids("tokens", ids)
    return await offload(len(ids), lambda: service.encoder.decode(ids))


@router.post("/tokenize", response_model=Tokenized)
async def tokenize(body: TokenizeRequest, call: CurrentCall) -> Response:
    service = call.service
    ids = await _encode(service, body.prompt, body.add_special_tokens)
    service.encoder.check_ids("prompt", ids)
    return await reply(
        len(ids),
        lambda: Tokenized(
            tokens=ids,
            count=len(ids),
            max_model_len=service.loaded.context_length,
            pieces=service.vocabulary.pieces(ids),
        ),
    )


@router.post("/detokenize")
async def detokenize(body: TokensRequest, call: CurrentCall) -> PromptText:
    return {"prompt": await _decode(call.service, body.tokens)}


@router.post("/v1/internal/encode", response_model=Encoded)
async def encode(body: EncodeRequest, call: CurrentCall) -> Response:
    ids = await _encode(call.service, body.text)
    return await reply(len(ids), lambda: Encoded(tokens=ids, length=len(ids)))


@router.post("/v1/internal/decode")
async def decode(body: TokensRequest, call: CurrentCall) -> Decoded:
    return {"text": await _decode(call.service, body.tokens)}


@router.post("/v1/internal/chat-prompt")
async def chat_prompt(body: ChatPromptRequest, call: CurrentCall) -> PromptText:
    """The text that these messages become."""
    chat = await offload(rendering_size(body), lambda: call.service.chat.render("messages", body))
    return {"prompt": chat.text}
