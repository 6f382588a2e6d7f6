"""OpenAI's two generating routes, whole or streamed."""

import time
import uuid
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from functools import partial
from typing import Any

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from quizharness_server.chat import rendering_size
from quizharness_server.errors import BadField, as_api_error
from quizharness_server.generation import Generation, Piece
from quizharness_server.jobs import Prompt
from quizharness_server.logprobs import chat_logprobs, completion_logprobs
from quizharness_server.offload import offload
from quizharness_server.routes.plumbing import json_router, reply
from quizharness_server.service import Call, CurrentCall
from quizharness_server.wire.replies import (
    AssistantMessage,
    ChatChoice,
    ChatChunkChoice,
    ChatCompletion,
    ChatLogprobs,
    Completion,
    CompletionChoice,
    Envelope,
)
from quizharness_server.wire.requests import ChatRequest, CompletionRequest, GenerationRequest

DEFAULT_CHAT_TOKENS = 4096

router = json_router()
_STREAMS: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}


@router.post("/v1/completions", response_model=Completion, responses=_STREAMS)
async def completions(body: CompletionRequest, call: CurrentCall) -> Response:
    encoder, vocabulary = call.service.encoder, call.service.vocabulary
    given = _prompts_by_place(call, body)
    encoded = await encoder.prompts(
        given, add_special_tokens=body.add_special_tokens, max_tokens=body.max_tokens
    )

    def echoes() -> list[str]:
        return [text if isinstance(text, str) else encoder.decode(text) for text in given.values()]

    generation = Generation(
        call,
        body,
        [Prompt(ids) for ids in encoded],
        max_tokens=body.max_tokens,
        top=body.logprobs,
        echoes=await offload(sum(map(len, encoded)), echoes) if body.echo else None,
    )

    def choice(piece: Piece) -> CompletionChoice:
        has_logprobs = body.logprobs is not None
        return {
            "index": piece.index,
            "text": piece.text,
            "logprobs": completion_logprobs(piece.tokens, vocabulary) if has_logprobs else None,
            "finish_reason": piece.finish,
        }

    envelope = _envelope(call, "cmpl", "text_completion")
    if body.stream:
        return _streamed(generation, body, envelope, choice)
    return await _whole(generation, envelope, choice)


def _prompts_by_place(call: Call, body: CompletionRequest) -> dict[str, str | list[int]]:
    if isinstance(body.prompt, str) or isinstance(body.prompt[0], int):
        return {"prompt": body.prompt}
    call.check_prompts(len(body.prompt), "prompt")
    return {f"prompt[{index}]": prompt for index, prompt in enumerate(body.prompt)}


@router.post("/v1/chat/completions", response_model=ChatCompletion, responses=_STREAMS)
async def chat_completions(body: ChatRequest, call: CurrentCall) -> Response:
    if body.top_logprobs and not body.logprobs:
        raise BadField("top_logprobs", "it needs logprobs to be true.")
    asked = body.max_tokens if body.max_completion_tokens is None else body.max_completion_tokens
    if body.max_tokens not in (None, asked):
        raise BadField("max_tokens", "it disagrees with max_completion_tokens; give one of them.")
    prompt = await _chat_prompt(call, body, 1 if asked is None else asked)
    room = call.service.loaded.context_length - len(prompt.token_ids)
    generation = Generation(
        call,
        body,
        [prompt],
        max_tokens=min(room, DEFAULT_CHAT_TOKENS) if asked is None else asked,
        top=body.top_logprobs if body.logprobs else None,
    )

    def logprobs(piece: Piece) -> ChatLogprobs | None:
        return chat_logprobs(piece.tokens, call.service.vocabulary) if body.logprobs else None

    def choice(piece: Piece) -> ChatChoice:
        return {
            "index": piece.index,
            "message": {"role": "assistant", "content": piece.text, "refusal": None},
            "logprobs": logprobs(piece),
            "finish_reason": piece.finish,
        }

    def chunk_choice(piece: Piece) -> ChatChunkChoice:
        return {
            "index": piece.index,
            "delta": {"content": piece.text},
            "logprobs": logprobs(piece),
            "finish_reason": piece.finish,
        }

    if body.stream:
        envelope = _envelope(call, "chatcmpl", "chat.completion.chunk")
        return _streamed(generation, body, envelope, chunk_choice, map(_opening, range(body.n)))
    return await _whole(generation, _envelope(call, "chatcmpl", "chat.completion"), choice)


def _opening(index: int) -> ChatChunkChoice:
    """A chunk of its own: OpenAI's client counts the logprobs of a choice's first chunk twice."""
    delta: AssistantMessage = {"role": "assistant", "content": ""}
    return {"index": index, "delta": delta, "logprobs": None, "finish_reason": None}


async def _chat_prompt(call: Call, body: ChatRequest, max_tokens: int) -> Prompt:
    service = call.service
    chat = await offload(rendering_size(body), lambda: service.chat.render("messages", body))
    special = body.add_special_tokens
    if not chat.images:
        [ids] = await service.encoder.prompts(
            {"messages": chat.text}, add_special_tokens=special, max_tokens=max_tokens
        )
        return Prompt(ids)
    await call.held.enter_async_context(service.images.turn)
    [prompt] = await service.images.prompts(
        {"messages": chat}, add_special_tokens=special, max_tokens=max_tokens
    )
    return prompt


def _envelope(call: Call, prefix: str, kind: str) -> Envelope:
    return {
        "id": f"{prefix}-{uuid.uuid4().hex}",
        "object": kind,
        "created": int(time.time()),
        "model": call.service.model_id,
        "system_fingerprint": call.service.fingerprint,
    }


def _size(pieces: Sequence[Piece]) -> int:
    positions = (token.position for piece in pieces for token in piece.tokens)
    return len(pieces) + sum(1 + len(at.top) for at in positions if at is not None)


async def _whole(
    generation: Generation, envelope: Envelope, choice: Callable[[Piece], object]
) -> Response:
    pieces = await generation.whole_choices()
    return await reply(
        _size(pieces),
        lambda: {**envelope, "choices": list(map(choice, pieces)), "usage": generation.usage()},
    )


def _event(payload: object) -> bytes:
    return b"data: " + to_json(payload) + b"\n\n"


def _streamed(
    generation: Generation,
    body: GenerationRequest,
    envelope: Envelope,
    choice: Callable[[Piece], object],
    openings: Iterable[object] = (),
) -> Response:
    def chunks(choices: Iterable[object]) -> bytes:
        return b"".join(_event({**envelope, "choices": [each]}) for each in choices)

    async def events() -> AsyncIterator[bytes]:
        yield chunks(openings)
        try:
            async for pieces in generation.pieces():
                yield await offload(_size(pieces), partial(chunks, map(choice, pieces)))
        except Exception as error:
            # The status has gone out already, so the stream ends on an error and no [DONE].
            yield _event(as_api_error(error).body())
            return
        if body.stream_options.include_usage:
            yield _event({**envelope, "choices": [], "usage": generation.usage()})
        yield b"data: [DONE]\n\n"

    return StreamingResponse(
        events(), media_type="text/event-stream", headers={"Cache-Control": "no-cache"}
    )
