"""From whatever names a quiz to a Quiz."""

import hashlib
from dataclasses import replace
from pathlib import Path

from quizharness.bundled import QUESTIONS
from quizharness.errors import InputError
from quizharness.quiz.access import Reach
from quizharness.quiz.axes import read_axes, read_references
from quizharness.quiz.documents import read_json, read_yaml
from quizharness.quiz.images import ImageLoader
from quizharness.quiz.llmquiz import is_llmquiz, read_llmquiz
from quizharness.quiz.model import Quiz, Source
from quizharness.quiz.native import NativeReader
from quizharness.quiz.scales import read_scale
from quizharness.quiz.sections import Section
from quizharness.quiz.values import as_text, as_verbatim


def load_quiz(source: str | Path) -> Quiz:
    path = Path(source)
    if not path.is_file() and (QUESTIONS / f"{source}.yaml").is_file():
        path = QUESTIONS / f"{source}.yaml"
    document = (read_json if path.suffix == ".json" else read_yaml)(path)[0][1]
    top = Section(document, str(path), [], None)
    if is_llmquiz(document):
        quiz = read_llmquiz(top, path.stem)
    else:
        axes = read_axes(top)
        names = [axis.name for axis in axes]
        images = ImageLoader(path.parent, Reach(path.parent))
        quiz = Quiz(
            path.stem,
            NativeReader(top, names, read_scale(top), images).questions(),
            axes,
            title=top.get("title", as_text, ""),
            description=top.get("description", as_text, ""),
            common_text=top.get("common_text", as_verbatim, ""),
            instruction=top.get("instruction", as_text, None),
            references=read_references(top, document.get("references", []), names),
        )
    if top.problems:
        raise InputError(*top.problems)
    sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
    return replace(quiz, source=Source(str(path), sha256, len(quiz.questions)))
