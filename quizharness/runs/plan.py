"""What a run will ask: which questions, by which method, in which orders and in which words."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from platform import python_version

from quizharness.backends.base import Endpoint
from quizharness.errors import InputError
from quizharness.prompts.orders import orders_for
from quizharness.prompts.prompt import Continuations, Order, Prompt
from quizharness.prompts.prompter import Prompter
from quizharness.quiz import load_examples, select
from quizharness.quiz.model import Question, Quiz
from quizharness.runs.keys import digest
from quizharness.runs.record import Record
from quizharness.scoring.priors import prior_sample
from quizharness.settings import Method, Settings


@dataclass(frozen=True)
class Paper:
    """The selected questions, their examples and their orders: all that needs no model."""

    quiz: Quiz
    settings: Settings
    examples: Callable[[Question], tuple[Question, ...]]
    # With `--orders estimate`, the questions from which the label prior is learned.
    prior_ids: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, quiz: Quiz, settings: Settings) -> "Paper":
        chosen = select(quiz, settings)
        estimating = settings.orders == "estimate"
        prior_ids = prior_sample(chosen.questions, settings.seed) if estimating else set()
        return cls(chosen, settings, load_examples(quiz, settings), prior_ids)

    @property
    def has_images(self) -> bool:
        return any(question.images for question in self.quiz.questions)

    def orders(self, question: Question, method: Method | None) -> list[Order]:
        scheme = "1" if method == "likelihood" else self.settings.orders
        if scheme == "estimate":
            scheme = "cyclic" if question.id in self.prior_ids else "1"
        return orders_for(question, scheme)


class Plan:
    """A paper as one endpoint will be asked it."""

    def __init__(self, paper: Paper, endpoint: Endpoint) -> None:
        self.paper = paper
        self.settings = paper.settings
        self.endpoint = endpoint
        self.method = _choose_method(paper, endpoint)
        if paper.settings.orders == "estimate" and self.method in ("sampling", "text"):
            raise InputError(
                f"--orders estimate needs logprobs, but this run reads {self.method} replies. "
                "Use --orders mirror or cyclic."
            )
        self.prompter = Prompter(
            paper.quiz, paper.settings.model_copy(update={"method": self.method}), endpoint
        )
        self.keys = {
            question.id: tuple(self._key(question, order) for order in self.orders(question))
            for question in paper.quiz.questions
        }

    def orders(self, question: Question) -> list[Order]:
        return self.paper.orders(question, self.method)

    def by_likelihood(self, question: Question) -> bool:
        return self.method == "likelihood" and bool(question.options)

    def reasons(self, question: Question) -> bool:
        return not question.options or (self.prompter.reasons and self.method != "likelihood")

    def explains(self, question: Question) -> bool:
        """Reasoning is its own explanation, and a likelihood has no letter to go on from."""
        return self.settings.explain and not (
            self.reasons(question) or self.by_likelihood(question)
        )

    def asks_freely(self, question: Question) -> bool:
        return self.settings.free_reply and bool(question.options)

    def first_request(
        self, question: Question, order: Order, shots: int | None = None
    ) -> Prompt | Continuations:
        examples = self.paper.examples(question)[:shots]
        if self.by_likelihood(question):
            return self.prompter.continuations(question, examples)
        return self.prompter.ask(question, order, examples)

    def readings_due(self, question: Question) -> int:
        answers = len(self.keys[question.id]) * (1 + self.reasons(question))
        return answers + self.explains(question) + self.asks_freely(question)

    def requests(self) -> int:
        """Each prompt counts, and each sample, also where a server takes many at once."""
        extra_samples = self.settings.samples - 1 if self.method == "sampling" else 0
        return sum(
            self.readings_due(question)
            + extra_samples * len(self.keys[question.id]) * bool(question.options)
            for question in self.paper.quiz.questions
        )

    def record(self, addname: str | None = None) -> Record:
        return Record(
            model=f"{self.endpoint.model}-{addname}" if addname else self.endpoint.model,
            method=self.method,
            settings=self.settings,
            endpoint=self.endpoint,
            wording=self.prompter.wording,
            quiz=self.paper.quiz,
            plan=self.keys,
            versions={"quizharness": version("quizharness"), "python": python_version()},
            created=datetime.now(UTC).isoformat(timespec="seconds"),
        )

    def _key(self, question: Question, order: Order) -> str:
        request = self.first_request(question, order)
        if isinstance(request, Continuations):
            sent: list[object] = [request.context, request.texts]
        else:
            turns = [
                (message.role, message.content, [image.sha256 for image in message.images])
                for message in request.messages
            ]
            sent = [request.text, turns, request.opening, request.labels]
        return digest(
            question.id,
            order,
            sent,
            self.method,
            self.settings.samples if self.method == "sampling" else None,
            self.settings.reasoning_tokens if self.reasons(question) else None,
            # The context decides how many of the examples fit.
            self.endpoint.context_length if self.settings.shots else None,
        )


def _choose_method(paper: Paper, endpoint: Endpoint) -> Method:
    questions, wanted = paper.quiz.questions, paper.settings.method
    if paper.has_images and endpoint.vision is False:
        raise InputError(
            f"{paper.quiz.name} has images, but {endpoint.model} reads only text. "
            "Use a vision-language model."
        )
    if not any(question.options for question in questions):
        return "text"
    if wanted == "logprobs" and not endpoint.logprobs:
        raise InputError(f"{endpoint.model} gives no usable logprobs. Use --method sampling.")
    if wanted == "likelihood" and (paper.has_images or not endpoint.likelihoods):
        raise InputError(
            "--method likelihood needs questions without images, and the bundled server or one "
            "whose `echo` gives prompt logprobs. Leave --method out to read letters instead."
        )
    if wanted:
        return wanted
    if endpoint.likelihoods and not paper.has_images and all(q.completion for q in questions):
        return "likelihood"
    return "logprobs" if endpoint.logprobs else "sampling"
