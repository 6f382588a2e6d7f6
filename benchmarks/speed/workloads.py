"""What every contender is asked, worded by the client's own prompter."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from quizharness.prompts.layout import follow
from quizharness.prompts.model_files import read_model_files
from quizharness.prompts.orders import orders_for
from quizharness.prompts.prompter import Prompter
from quizharness.quiz import load_quiz
from quizharness.quiz.model import Question, Quiz
from quizharness.settings import Settings

NEW_TOKENS = 64
SHOTS = 5
FEW_SHOT_QUESTIONS = 48
LIKELIHOOD_QUESTIONS = 100
COLD_EXPLANATIONS = 32
CLIENTS = 32


@dataclass(frozen=True)
class Ask:
    """A prompt, and the texts whose logprobs after it are wanted."""

    text: str
    endings: tuple[str, ...]
    question: int = 0


@dataclass(frozen=True)
class Workload:
    name: str
    # Each ending is one token: an answer's label.
    labelled: Sequence[Ask] = ()
    # Each ending is an option's whole text.
    worded: Sequence[Ask] = ()
    # Continued greedily for exactly `new_tokens`, after the scoring; the nth is question n's.
    continued: Sequence[str] = ()
    new_tokens: int = NEW_TOKENS
    # If set, this many clients send one prompt a request.
    clients: int = 0

    def warm_up(self) -> "Workload":
        """The same kinds of work, on a text that shares nothing with the real prompts."""
        text = "0 1 2 3 4 5 6 7 8 9 " * 4 + "and"
        ask = [Ask(text, (" A", " B"))]
        return Workload(
            "warm-up",
            ask if self.labelled else (),
            ask if self.worded else (),
            [text] if self.continued else (),
            new_tokens=2,
        )


@dataclass
class Answers:
    # One list for each ask, labelled then worded; None where a server left a label out.
    logprobs: list[list[float | None]] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)


def questionnaire_workloads(model: str, source: str, limit: int | None) -> list[Workload]:
    quiz = load_quiz(source)
    questions = quiz.questions[:limit]
    prompter = _prompter(model, quiz, layout="llmquiz")
    asks = _in_every_order(prompter, questions)
    explanations = [
        prompter.explain(prompter.ask(q, _file_order(q)), index % len(q.options)).text or ""
        for index, q in enumerate(questions)
    ]
    return [
        Workload("A", labelled=asks),
        Workload("A-default", labelled=_in_every_order(_prompter(model, quiz), questions)),
        Workload("C", continued=explanations[:COLD_EXPLANATIONS]),
        Workload("whole", labelled=asks, continued=explanations),
        Workload("clients", labelled=asks, clients=CLIENTS),
    ]


def few_shot_workload(model: str, source: str, shots: str | None, limit: int | None) -> Workload:
    """Without a file of examples, the quiz's last questions serve as them."""
    quiz = load_quiz(source)
    examples = (load_quiz(shots) if shots else quiz).questions[-SHOTS:]
    questions = [q for q in quiz.questions if q not in examples][:FEW_SHOT_QUESTIONS][:limit]
    subject = questions[0].subject
    examples = tuple(replace(example, subject=subject) for example in examples)
    prompter = _prompter(model, quiz, layout="mmlu", template="plain")
    asks = [_ask(prompter, q, _file_order(q), n, examples) for n, q in enumerate(questions)]
    return Workload("B", labelled=asks)


def likelihood_workload(model: str, source: str, limit: int | None) -> Workload:
    quiz = load_quiz(source)
    prompter = _prompter(model, quiz, method="likelihood")
    asks = []
    for index, question in enumerate(quiz.questions[:LIKELIHOOD_QUESTIONS][:limit]):
        wanted = prompter.continuations(question)
        asks.append(Ask(str(wanted.context), tuple(map(str, wanted.texts)), index))
    return Workload(f"likelihood:{Path(source).stem}", worded=asks)


def _prompter(model: str, quiz: Quiz, **settings: str) -> Prompter:
    return Prompter(quiz, Settings.model_validate(settings), read_model_files(model))


def _file_order(question: Question) -> tuple[int, ...]:
    return tuple(range(len(question.options)))


def _in_every_order(prompter: Prompter, questions: Sequence[Question]) -> list[Ask]:
    return [
        _ask(prompter, question, order, index)
        for index, question in enumerate(questions)
        for order in orders_for(question, "cyclic")
    ]


def _ask(
    prompter: Prompter,
    question: Question,
    order: tuple[int, ...],
    index: int,
    examples: Sequence[Question] = (),
) -> Ask:
    prompt = prompter.ask(question, order, examples)
    labels = (follow(prompt.opening, label)[len(prompt.opening) :] for label in prompt.labels)
    return Ask(prompt.text or "", tuple(labels), index)
