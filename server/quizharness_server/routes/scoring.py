"""Routes that read probabilities and generate nothing."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import islice

from fastapi import Response

from quizharness_server.chat import RenderedChat, rendering_size
from quizharness_server.continuations import split_items
from quizharness_server.jobs import Prompt, ScoreJob, Scores
from quizharness_server.limits import check_count
from quizharness_server.logprobs import finite, log_sum
from quizharness_server.offload import offload
from quizharness_server.routes.plumbing import json_router, reply
from quizharness_server.service import Call, CurrentCall
from quizharness_server.wire.fields import Conversation
from quizharness_server.wire.replies import (
    LikelihoodResult,
    Likelihoods,
    Logits,
    LogitsResult,
    usage,
)
from quizharness_server.wire.requests import (
    LikelihoodsRequest,
    LogitsRequest,
    WebuiLogitsRequest,
)

router = json_router()


@router.post("/v1/logits", response_model=Logits)
async def logits(body: LogitsRequest, call: CurrentCall) -> Response:
    """Exact, full-vocabulary logprobs of the named tokens after each prompt."""
    vocabulary = call.service.vocabulary
    spellings = [vocabulary.spelling(text) for text in body.tokens]
    next_ids = [token_id for spelling in spellings for token_id in spelling]
    top = call.top(body.top)
    size = len(body.prompts) * (len(body.tokens) + top)
    call.check_prompts(len(body.prompts), "prompts")
    call.check_logprobs(size)
    scored = await _score_prompts(call, body, lambda prompt: ScoreJob(prompt, 0, next_ids, top))

    def result(prompt_tokens: int, scores: Scores) -> LogitsResult:
        values = iter(scores.next_logprobs)
        return {
            "logprobs": [log_sum(list(islice(values, len(s)))) if s else None for s in spellings],
            "top": [(vocabulary.label(i), finite(logprob)) for i, logprob in scores.next_top],
            "prompt_tokens": prompt_tokens,
        }

    spent = usage(sum(prompt_tokens for prompt_tokens, _ in scored))
    return await reply(size, lambda: Logits(results=[result(*s) for s in scored], usage=spent))


async def _score_prompts(
    call: Call, body: LogitsRequest, job_for: Callable[[Prompt], ScoreJob]
) -> list[tuple[int, Scores]]:
    """Each prompt's length and scores."""
    service = call.service
    given = {f"prompts[{index}]": prompt for index, prompt in enumerate(body.prompts)}
    size = sum(rendering_size(p) for p in body.prompts if isinstance(p, Conversation))
    plain, pictured = await offload(size, lambda: _sort_prompts(call, given))
    scored: dict[str, tuple[int, Scores]] = {}

    async def score(places: Mapping[str, object], prompts: Sequence[Prompt]) -> None:
        lengths = [len(prompt.token_ids) for prompt in prompts]
        call.admit(sum(lengths))
        scores = await call.score([job_for(prompt) for prompt in prompts])
        scored.update(zip(places, zip(lengths, scores, strict=True), strict=True))

    special = body.add_special_tokens
    encoded = await service.encoder.prompts(plain, add_special_tokens=special)
    await score(plain, [Prompt(ids) for ids in encoded])
    # One set of images at a time, so that memory does not grow with the request.
    for chats in pictured:
        async with service.images.turn:
            await score(chats, await service.images.prompts(chats, add_special_tokens=special))
    return [scored[place] for place in given]


def _sort_prompts(
    call: Call, given: Mapping[str, str | list[int] | Conversation]
) -> tuple[dict[str, str | list[int]], list[dict[str, RenderedChat]]]:
    """The prompts without images, and the others grouped by the images they hold."""
    plain: dict[str, str | list[int]] = {}
    pictured: dict[object, dict[str, RenderedChat]] = defaultdict(dict)
    for place, prompt in given.items():
        if not isinstance(prompt, Conversation):
            plain[place] = prompt
        elif (chat := call.service.chat.render(place, prompt)).images:
            pictured[tuple((image.detail, image.url) for image in chat.images)][place] = chat
        else:
            plain[place] = chat.text
    return plain, list(pictured.values())


@router.post("/v1/likelihoods")
async def likelihoods(body: LikelihoodsRequest, call: CurrentCall) -> Likelihoods:
    """The total logprob of each continuation after its context."""
    limits = call.service.limits
    call.check_prompts(len(body.items), "items")
    count = sum(len(item.continuations) for item in body.items)
    check_count(count, limits.max_continuations, "continuations", "items")
    splits = await split_items(body.items, call.service.encoder, limits)
    scored_tokens = sum(len(ids) for split in splits for ids in split.continuations)
    call.check_logprobs(scored_tokens)
    call.admit(sum(split.job_tokens() for split in splits))
    scores = await call.score([job for split in splits for job in split.jobs()])
    totals = (math.fsum(finite(at.logprob) for at in each.positions) for each in scores)

    def results() -> list[LikelihoodResult]:
        return [
            {
                "logprobs": list(islice(totals, len(split.continuations))),
                "tokens": [len(ids) for ids in split.continuations],
                "prompt_tokens": len(split.context),
            }
            for split in splits
        ]

    return {
        "results": await offload(scored_tokens, results),
        "usage": usage(sum(len(split.context) for split in splits) + scored_tokens),
    }


@router.post("/v1/internal/logits", response_model=dict[str, float])
async def webui_logits(body: WebuiLogitsRequest, call: CurrentCall) -> Response:
    """As text-generation-webui has it: probabilities, by the vocabulary's own spelling."""
    encoder = call.service.encoder
    [ids] = await encoder.prompts({"prompt": body.prompt}, add_special_tokens=body.add_bos_token)
    call.admit(len(ids))
    [scores] = await call.score([ScoreJob(Prompt(ids), next_ids=(), top=call.top(body.top_logits))])

    def probabilities() -> dict[str, float]:
        pieces = encoder.tokenizer.convert_ids_to_tokens([i for i, _ in scores.next_top])
        return {
            piece: math.exp(finite(logprob))
            for piece, (_, logprob) in zip(pieces, scores.next_top, strict=True)
            if piece is not None
        }

    return await reply(len(scores.next_top), probabilities)
