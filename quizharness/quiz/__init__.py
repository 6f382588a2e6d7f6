"""Quizzes: reading them from files, and choosing questions and examples from them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from quizharness.quiz.examples import load_examples
    from quizharness.quiz.loading import load_quiz
    from quizharness.quiz.subsets import select

__all__ = ["load_examples", "load_quiz", "select"]

# Whoever imports only the model should not wait for the readers.
_MODULES = {"load_examples": "examples", "load_quiz": "loading", "select": "subsets"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
