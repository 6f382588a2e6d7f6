"""A request's choices, generated side by side and delivered as pieces of text."""

import asyncio
import hashlib
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from quizharness_server.jobs import (
    GenerateJob,
    Position,
    Prompt,
    Sampling,
    ScoreJob,
    Scores,
    Step,
)
from quizharness_server.logprobs import Token, finite
from quizharness_server.service import Call
from quizharness_server.text_stream import TextStream
from quizharness_server.wire.replies import FinishReason, Usage, usage
from quizharness_server.wire.requests import GenerationRequest

# Dividing logits by less than this overflows, and picks the likeliest token anyway.
_LOWEST_TEMPERATURE = 1e-5


@dataclass(slots=True)
class Piece:
    """A stretch of one choice, or all of it."""

    index: int
    text: str = ""
    tokens: list[Token] = field(default_factory=list)
    finish: FinishReason | None = None


def _sampling(call: Call, body: GenerationRequest) -> Sampling:
    bias = {int(token_id): value for token_id, value in body.logit_bias.items()}
    call.service.encoder.check_ids("logit_bias", list(bias))
    is_greedy = body.temperature < _LOWEST_TEMPERATURE or body.top_p == 0 or body.top_k == 1
    return Sampling(
        temperature=0.0 if is_greedy else body.temperature,
        top_p=body.top_p or 1.0,
        top_k=call.top(body.top_k) if body.top_k > 0 else None,
        presence_penalty=body.presence_penalty,
        frequency_penalty=body.frequency_penalty,
        logit_bias=bias,
    )


def _choice_seed(seed: int | None, number: int) -> int | None:
    """Hashed: with seed + number, requests with neighbouring seeds would share their samples."""
    if seed is None:
        return None
    return int.from_bytes(hashlib.sha256(f"{seed} {number}".encode()).digest()[:7])


def _without_top(position: Position) -> Position:
    return Position(position.token_id, position.logprob)


class Generation:
    """Choice `n * i + j` is the j-th for the i-th prompt. `top` of None skips logprobs."""

    def __init__(
        self,
        call: Call,
        body: GenerationRequest,
        prompts: Sequence[Prompt],
        *,
        max_tokens: int,
        top: int | None,
        echoes: Sequence[str] | None = None,
    ) -> None:
        self._call = call
        self._body = body
        self._prompts = prompts
        self._max_tokens = max_tokens
        self._top = None if top is None else call.top(top)
        self._echoes = echoes
        self._sampling = _sampling(call, body)
        self._stops = [body.stop] if isinstance(body.stop, str) else body.stop
        # One greedy token is read off the prompt's scores, which is the engine's fastest path.
        self._is_read_off = max_tokens == 1 and not (self._sampling.temperature or body.logit_bias)
        self._ready: asyncio.Queue[Piece | Exception] = asyncio.Queue()
        self._prompt_tokens = sum(len(prompt.token_ids) for prompt in prompts)
        self._generated_tokens = 0
        self.choices = len(prompts) * body.n
        call.check_prompts(self.choices, "n")
        shown = self.choices * max_tokens + (self._prompt_tokens * body.n if echoes else 0)
        call.check_logprobs(0 if self._top is None else shown * (self._top + 1))
        call.admit(self._prompt_tokens * body.n + self.choices * max_tokens)

    def usage(self) -> Usage:
        return usage(self._prompt_tokens, self._generated_tokens)

    async def pieces(self) -> AsyncIterator[list[Piece]]:
        """What is new, in batches. A slow reader holds up neither the engine nor other choices."""
        scores = await self._score_prompts()
        tasks = [
            asyncio.create_task(self._write(index, scores[index // self._body.n]))
            for index in range(self.choices)
        ]
        for task in tasks:
            self._call.held.callback(task.cancel)
        unfinished = self.choices
        while unfinished:
            batch: list[Piece] = []
            while not batch or not self._ready.empty():
                piece = await self._ready.get()
                if isinstance(piece, Exception):
                    raise piece
                batch.append(piece)
                unfinished -= piece.finish is not None
            yield batch

    async def whole_choices(self) -> list[Piece]:
        by_choice: list[list[Piece]] = [[] for _ in range(self.choices)]
        async for batch in self.pieces():
            for piece in batch:
                by_choice[piece.index].append(piece)
        return [
            Piece(
                index,
                "".join(piece.text for piece in pieces),
                [token for piece in pieces for token in piece.tokens],
                pieces[-1].finish,
            )
            for index, pieces in enumerate(by_choice)
        ]

    async def _score_prompts(self) -> list[Scores]:
        scores_echo = self._echoes is not None and self._top is not None
        jobs = {
            index: ScoreJob(
                prompt,
                scored_tokens=len(prompt.token_ids) - 1 if scores_echo else 0,
                next_ids=() if self._is_read_off else None,
                top=self._top or int(self._is_read_off),
            )
            for index, prompt in enumerate(self._prompts)
            if self._is_read_off or (scores_echo and len(prompt.token_ids) > 1)
        }
        scores = dict(zip(jobs, await self._call.score(list(jobs.values())), strict=True))
        return [scores.get(index, Scores()) for index in range(len(self._prompts))]

    async def _write(self, index: int, scores: Scores) -> None:
        try:
            echo = self._echo(index, scores)
            if not self._max_tokens:
                echo.finish = "length"
            if self._echoes is not None or echo.finish:
                self._ready.put_nowait(echo)
            if self._max_tokens:
                await self._continue(index, scores, len(echo.text))
        except Exception as error:
            self._ready.put_nowait(error)

    def _echo(self, index: int, scores: Scores) -> Piece:
        if self._echoes is None:
            return Piece(index)
        piece = Piece(index, self._echoes[index // self._body.n])
        if self._top is not None:
            ids = self._prompts[index // self._body.n].token_ids
            lengths = [len(text) for text in self._call.service.vocabulary.pieces(ids)]
            # Reading off a token takes one alternative, which `logprobs: 0` did not ask for.
            scored = scores.positions if self._top else map(_without_top, scores.positions)
            positions = (None, *scored)
            # Counted from the end, since a BOS or a SentencePiece space is not in the text.
            offset = len(piece.text) - sum(lengths)
            for token_id, position, length in zip(ids, positions, lengths, strict=True):
                piece.tokens.append(Token(token_id, position, max(offset, 0)))
                offset += length
        return piece

    async def _continue(self, index: int, scores: Scores, start: int) -> None:
        stream = TextStream(
            self._call.service.vocabulary, self._stops, self._body.skip_special_tokens
        )
        async with aclosing(self._steps(index, scores)) as steps:
            async for step in steps:
                self._generated_tokens += 1
                piece = Piece(index)
                if self._top is not None:
                    offset = start + stream.decoded_characters
                    piece.tokens.append(Token(step.token_id, step.position, offset))
                if step.finish != "stop":
                    piece.text = stream.add(step.token_id)
                if step.finish:
                    piece.text += stream.finish()
                piece.finish = "stop" if stream.stopped else step.finish
                if piece.text or piece.tokens or piece.finish:
                    self._ready.put_nowait(piece)
                if piece.finish:
                    return
        raise RuntimeError("The engine ended a generation without giving a reason.")

    def _steps(self, index: int, scores: Scores) -> AsyncGenerator[Step, None]:
        if self._is_read_off:
            return self._likeliest(scores)
        prompt, number = divmod(index, self._body.n)
        sampling = replace(self._sampling, seed=_choice_seed(self._body.seed, number))
        job = GenerateJob(
            self._prompts[prompt], self._max_tokens, sampling, self._top, self._body.ignore_eos
        )
        return self._call.service.engine.generate(job, self._call)

    async def _likeliest(self, scores: Scores) -> AsyncGenerator[Step, None]:
        token_id, logprob = scores.next_top[0]
        ends = token_id in self._call.service.loaded.eos_token_ids and not self._body.ignore_eos
        position = Position(token_id, finite(logprob), scores.next_top[: self._top or 0])
        yield Step(token_id, position, "stop" if ends else "length")
