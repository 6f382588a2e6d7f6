"""A connected model, and the way it is to be asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from quizharness.backends.base import Backend, Endpoint
from quizharness.errors import EndpointError
from quizharness.prompts.catalogue import Catalogue
from quizharness.prompts.prompt import Prompt
from quizharness.prompts.prompter import Prompter
from quizharness.quiz import load_quiz
from quizharness.quiz.model import Question, Quiz
from quizharness.readings import Failure, Logprobs, Reply
from quizharness.runs.record import Run
from quizharness.runs.session import ask_quiz
from quizharness.settings import Settings
from quizharness.verify.results import Wording


@cache
def easy_quiz() -> Quiz:
    return load_quiz("knowledge")


def wording_of(settings: Settings, endpoint: Endpoint) -> Wording:
    used = Prompter(easy_quiz(), settings, endpoint).wording
    return Wording(
        template=used.template,
        template_sha256=used.template_sha256,
        layout=used.layout,
        layout_sha256=used.layout_sha256,
        labels=" ".join(labels_of(settings, used.layout)),
    )


def labels_of(settings: Settings, layout: str) -> tuple[str, ...]:
    return Catalogue(settings.promptdir).layout(layout, settings.labels).labels


def label_prompt(prompter: Prompter, question: Question) -> Prompt:
    """The prompt after which a run reads the label."""
    prompt = prompter.ask(question, tuple(range(len(question.options))))
    return prompter.after_reasoning(prompt, Reply(" Done.")) if prompter.reasons else prompt


@dataclass(frozen=True)
class Subject:
    backend: Backend
    settings: Settings

    def prompter(self, **changes: object) -> Prompter:
        settings = self.settings.model_copy(update=changes)
        return Prompter(easy_quiz(), settings, self.backend.endpoint)

    async def read(self, prompts: Sequence[Prompt]) -> list[Logprobs]:
        readings = await self.backend.read_labels(prompts)
        _require_answers(readings)
        return [each for each in readings if isinstance(each, Logprobs)]

    async def ask(self, **changes: object) -> Run:
        settings = self.settings.model_copy(update={"min_mass": 0.0, **changes})
        run = await ask_quiz(self.backend, easy_quiz(), settings)
        _require_answers([each.evidence for some in run.readings.values() for each in some])
        return run


def _require_answers(evidence: Sequence[object]) -> None:
    """A failed request says nothing about the model, so it gives no verdict."""
    for each in evidence:
        if isinstance(each, Failure):
            raise EndpointError(f"A request failed: {each.message}")
