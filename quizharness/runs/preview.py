"""What a run would send and cost, without asking it."""

from collections.abc import Sequence
from dataclasses import dataclass

from quizharness.backends.base import Backend
from quizharness.backends.tokens import count_tokens
from quizharness.prompts.prompt import Continuations
from quizharness.readings import Usage
from quizharness.runs.asker import answer_tokens
from quizharness.runs.keys import text_limit
from quizharness.runs.plan import Plan
from quizharness.settings import Method

SHOWN_PROMPTS = 3


@dataclass(frozen=True)
class Preview:
    model: str
    method: Method
    template: str
    layout: str
    questions: int
    requests: int
    prompt_tokens: int
    # If every reply ran to its limit.
    max_completion_tokens: int
    counted_with: str
    # The first few, as they would be sent.
    prompts: Sequence[str]

    @property
    def usage(self) -> Usage:
        return Usage(self.prompt_tokens, self.max_completion_tokens)


async def preview(backend: Backend | None, plan: Plan) -> Preview:
    settings = plan.settings
    sent: list[str] = []
    shown: list[str] = []
    written = resent = 0
    for question in plan.paper.quiz.questions:
        for turn, order in enumerate(plan.orders(question)):
            request = plan.first_request(question, order)
            if isinstance(request, Continuations):
                texts = [f"{request.context}{text}" for text in request.texts]
            else:
                sampled = plan.method == "sampling" and question.options
                texts = [request.transcript()] * (settings.samples if sampled else 1)
                by_logprobs = plan.method == "logprobs" and question.options
                written += len(texts) * (1 if by_logprobs else answer_tokens(plan, request))
            if plan.reasons(question):
                resent += len(texts) * settings.reasoning_tokens
                written += settings.reasoning_tokens
                texts.append(texts[0])
            if turn == 0 and plan.explains(question):
                written += text_limit("explanation", settings)
                texts.append(texts[0])
            if turn == 0 and plan.asks_freely(question):
                written += text_limit("free", settings)
                texts.append(texts[0])
            sent += texts
            if len(shown) < SHOWN_PROMPTS and (turn == 0 or len(shown) == 1):
                shown.append(texts[0])
    prompt_tokens, counted_with = await count_tokens(backend, sent)
    wording = plan.prompter.wording
    return Preview(
        model=plan.endpoint.model,
        method=plan.method,
        template=wording.template,
        layout=wording.layout,
        questions=len(plan.keys),
        requests=plan.requests(),
        prompt_tokens=prompt_tokens + resent,
        max_completion_tokens=written,
        counted_with=counted_with,
        prompts=shown,
    )
