"""Few-shot examples: from a named file, or from the dev split beside the quiz."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from quizharness.errors import InputError
from quizharness.quiz.access import Reach
from quizharness.quiz.data import DataReader
from quizharness.quiz.formats import read_document
from quizharness.quiz.hub import Dataset
from quizharness.quiz.loading import load_with, locate
from quizharness.quiz.model import Question, Quiz
from quizharness.quiz.quizfile import QuizFile
from quizharness.quiz.recipe import Recipe
from quizharness.quiz.splits import SHOWN, examples_beside, files_in
from quizharness.quiz.subsets import folded
from quizharness.quiz.values import listing
from quizharness.settings import Settings

log = logging.getLogger("quizharness")

# So many examples with one text, such as "Which is true?", are different questions.
_STOCK_WORDING = 3


def load_examples(quiz: Quiz, settings: Settings) -> Callable[[Question], tuple[Question, ...]]:
    """A question gets the first `shots` examples of its subject, so prompts share a prefix."""
    if not settings.shots:
        return lambda question: ()
    usable = [
        example
        for example in _pool(quiz, settings.shots_file)
        if (example.keys or example.number) and not any(image.problem for image in example.images)
    ]
    if not usable:
        raise InputError(f"{settings.shots_file or quiz.name}: no example has a right answer.")
    # By subject (None for any), and by whether there are options to choose from.
    shelves: dict[tuple[str | None, bool], list[tuple[object, Question]]] = defaultdict(list)
    stems = Counter(map(_stem, usable))

    def identity(question: Question) -> object:
        """Another file may give it other options. Only a stock wording needs them to tell."""
        stem = _stem(question)
        if stems[stem] < _STOCK_WORDING:
            return stem
        return stem, frozenset(_loose(option.text) for option in question.options)

    for example in usable:
        entry = identity(example), example
        shelves[folded(example.subject), bool(example.options)].append(entry)
        shelves[None, bool(example.options)].append(entry)

    def examples_for(question: Question) -> tuple[Question, ...]:
        kind, itself = bool(question.options), identity(question)
        shelf = shelves.get((folded(question.subject), kind)) or shelves.get((None, kind), [])
        return tuple(islice((each for other, each in shelf if other != itself), settings.shots))

    subjects = {folded(example.subject) for example in usable}
    strangers = sorted({q.subject for q in quiz.questions if folded(q.subject) not in subjects})
    if any(strangers) and any(subjects):
        log.warning("No examples of %s, so other subjects' are used.", listing(strangers, 4))
    if short := sum(len(examples_for(each)) < settings.shots for each in quiz.questions):
        log.warning("%d question(s) have fewer than %d examples.", short, settings.shots)
    return examples_for


def _loose(text: str) -> str:
    return " ".join(text.casefold().split())


def _stem(question: Question) -> object:
    images = tuple(image.sha256 for image in question.images)
    return _loose(question.context), _loose(question.text), images


def _pool(quiz: Quiz, shots_file: str | None) -> Sequence[Question]:
    source = quiz.source
    pointer = QuizFile(Path(source.path), read_document(Path(source.path))) if source.data else None
    recipe = replace(pointer.recipe if pointer else Recipe(), likely_answer_as=source.answer_as)
    if shots_file:
        try:
            return load_with(shots_file, recipe).questions
        except InputError:
            # The file need not have the shape of the quiz's data.
            if not pointer:
                raise
            return load_with(shots_file, Recipe()).questions
    location = pointer.location() if pointer else locate(source.path)
    if isinstance(location, Dataset):
        others = [split for split in SHOWN if split != location.split]
        return DataReader(recipe).dataset(replace(location, split=None), others).questions
    paths = [] if location is None else files_in(location)[0] if location.is_dir() else [location]
    beside = [found for path in paths if (found := examples_beside(path))]
    if location is None or not beside:
        raise InputError(
            f"{quiz.name}: there is no dev or train split beside it. Name the examples with "
            "--shots-file; the quiz itself will do, as a question is never its own example."
        )
    # The splits of a benchmark are sibling folders, but a quiz file stays within its own.
    root = paths[0].parent.parent if location.is_file() else location.parent
    reader = DataReader(recipe, pointer.reach if pointer else Reach(root))
    reader.files(root, beside)
    log.info("Examples come from %s.", listing([path.name for path in beside], 3))
    return reader.questions
