"""`quizharness validate`."""

from pathlib import Path
from typing import Annotated

import typer


def validate(
    quiz: Annotated[
        str, typer.Argument(metavar="QUIZ", help="A file, a folder, a bundled quiz or hf:NAME.")
    ],
    draft: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a quiz file that points at this data file."),
    ] = None,
) -> None:
    """Check a quiz, list all its problems, and show how it was understood."""
    from quizharness.errors import InputError
    from quizharness.files import write_atomically
    from quizharness.quiz.draft import draft_quiz
    from quizharness.quiz.loading import load_quiz
    from quizharness.quiz.summary import describe_quiz, image_problems
    from quizharness.terminal import show

    if draft:
        if draft.suffix not in (".yaml", ".yml") or draft.exists():
            raise InputError(f"{draft}: give the draft a new name that ends in .yaml.")
        text = draft_quiz(quiz, draft.parent)
        write_atomically(draft, text.encode())
        show(f"Wrote {draft}:\n\n{text.rstrip()}")
        return
    loaded = load_quiz(quiz)
    show(describe_quiz(loaded))
    if problems := image_problems(loaded):
        raise InputError(*problems)
