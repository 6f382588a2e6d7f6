"""Where a context ends and its continuation begins, in tokens.

The rules are lm-evaluation-harness's, so that our likelihoods agree with published ones: white
space that ends a context goes to the continuation, and the continuation's tokens are those of the
joined text that come after as many tokens as the context has alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from quizharness_server.encoding import Encoder
from quizharness_server.errors import BadField
from quizharness_server.jobs import Prompt, ScoreJob
from quizharness_server.limits import Limits, check_count
from quizharness_server.wire.requests import LikelihoodItem


@dataclass(frozen=True, slots=True)
class Split:
    context: list[int]
    continuations: list[list[int]]

    def jobs(self) -> Iterator[ScoreJob]:
        for continuation in self.continuations:
            yield ScoreJob(Prompt(self.context + continuation), scored_tokens=len(continuation))

    def job_tokens(self) -> int:
        return sum(len(self.context) + len(continuation) for continuation in self.continuations)


async def split_items(
    items: Sequence[LikelihoodItem], encoder: Encoder, limits: Limits
) -> list[Split]:
    # Counted first, since joining repeats each context once for each of its continuations.
    repeated = sum(len(item.context) * len(item.continuations) for item in items)
    check_count(repeated, limits.max_request_characters, "characters")
    texts: dict[str, None] = {}
    for index, item in enumerate(items):
        if len(set(map(type, item.continuations))) > 1:
            raise BadField(f"items[{index}].continuations", "give all as text or all as ids.")
        for text in _texts(item):
            encoder.check_characters(f"items[{index}]", len(text))
            texts[text] = None
    encoded = dict(zip(texts, await encoder.encode(list(texts)), strict=True))
    splits = [_split(item, encoded, encoder) for item in items]
    check_count(sum(split.job_tokens() for split in splits), limits.max_request_tokens, "tokens")
    for index, split in enumerate(splits):
        for number, continuation in enumerate(split.continuations):
            place = f"items[{index}].continuations[{number}]"
            if not continuation:
                raise BadField(place, "there is nothing to score; give at least one token.")
            encoder.check_prompt(place, split.context + continuation)
    return splits


def _is_joined(item: LikelihoodItem) -> bool:
    return isinstance(item.context, str) and isinstance(item.continuations[0], str)


def _texts(item: LikelihoodItem) -> list[str]:
    parts = [part for part in (item.context, *item.continuations) if isinstance(part, str)]
    if not _is_joined(item):
        return parts
    context, *continuations = parts
    kept = context.rstrip()
    alone = [context[len(kept) :] + text for text in continuations]
    return [kept, *alone, *(context + text for text in continuations)]


def _split(item: LikelihoodItem, encoded: dict[str, list[int]], encoder: Encoder) -> Split:
    if _is_joined(item):
        kept, *rest = (encoded[text] for text in _texts(item))
        count = len(item.continuations)
        # A continuation that merges into the context's last token would score as certain.
        continuations = [
            whole[len(kept) :] or alone
            for alone, whole in zip(rest[:count], rest[count:], strict=True)
        ]
    else:
        parts = (item.context, *item.continuations)
        kept, *continuations = (encoded[p] if isinstance(p, str) else p for p in parts)
    if kept:
        return Split(encoder.opened(kept) if isinstance(item.context, str) else kept, continuations)
    start = _start_token(encoder)
    return Split([start], [ids[1:] if ids[:1] == [start] else ids for ids in continuations])


def _start_token(encoder: Encoder) -> int:
    for token_id in (encoder.tokenizer.bos_token_id, encoder.tokenizer.eos_token_id):
        if token_id is not None:
            return int(token_id)
    raise BadField("context", "this model has no BOS or EOS token to stand for an empty context.")
