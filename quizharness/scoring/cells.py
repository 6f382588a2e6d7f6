"""Placing any set of runs in a grid of quiz, model, persona, wording and labels."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from quizharness.quiz.model import Question, Quiz
from quizharness.runs.record import Record, Run
from quizharness.scoring.study_results import Cell

FACTORS = ("wording", "labels", "persona")
PERSONA_NAME = 40

Key = TypeVar("Key")
Member = TypeVar("Member")


def grouped(members: Iterable[Member], key: Callable[[Member], Key]) -> dict[Key, list[Member]]:
    groups = defaultdict(list)
    for member in members:
        groups[key(member)].append(member)
    return dict(groups)


def content(question: Question) -> Hashable:
    """All that makes it the same question. Weights only rescore it."""
    return (
        question.text,
        question.context,
        tuple(option.text for option in question.options),
        frozenset(question.keys),
        question.number,
        tuple(image.sha256 for image in question.images),
    )


def weighting(quiz: Quiz) -> str:
    """Equal for two quizzes of the same questions if they score alike."""
    axes = sorted((a.name, a.multiplier, a.offset, a.range) for a in quiz.axes)
    weights = sorted(
        (question.id, [sorted(option.weights.items()) for option in question.options])
        for question in (quiz.questions if axes else ())
    )
    return repr((axes, weights))


def cells_of(runs: Sequence[Run]) -> tuple[Cell, ...]:
    numbers: dict[Hashable, dict[Hashable, int]] = defaultdict(dict)

    def told_apart(name: str, thing: Hashable, *scope: str) -> str:
        """Different things of one name are numbered, so that they are never averaged as one."""
        seen = numbers[name, scope]
        number = seen.setdefault(thing, len(seen) + 1)
        return name if number == 1 else f"{name} ({number})"

    cells = []
    for run in runs:
        quiz = told_apart(*_quiz(run.record))
        model = told_apart(*_model(run.record), quiz)
        persona = told_apart(*_persona(run.record), quiz, "persona")
        wording = told_apart(*_wording(run.record), quiz, model, "wording")
        labels = run.record.settings.labels or run.record.cell.get("labels", "default")
        cells.append(Cell(str(run.folder), quiz, model, persona, wording, labels))
    return tuple(cells)


def _quiz(record: Record) -> tuple[str, Hashable]:
    quiz = record.quiz
    questions = frozenset((question.id, content(question)) for question in quiz.questions)
    return record.cell.get("quiz", quiz.name), (questions, weighting(quiz))


def _model(record: Record) -> tuple[str, Hashable]:
    identity = frozenset(record.endpoint.identity.items())
    return record.cell.get("model", record.model), (identity, record.method)


def _persona(record: Record) -> tuple[str, Hashable]:
    prompt = record.settings.system_prompt
    words = " ".join((prompt or "none").split())
    opening = words[:PERSONA_NAME] + "…" * (len(words) > PERSONA_NAME)
    return record.cell.get("persona", opening), prompt


def _wording(record: Record) -> tuple[str, Hashable]:
    quiz, wording, settings = record.quiz, record.wording, record.settings
    templates = wording.layout_sha256, wording.template_sha256
    texts = quiz.common_text, quiz.instruction, settings.shots, settings.shots_as
    return record.cell.get("layout", wording.layout), (templates, texts)
