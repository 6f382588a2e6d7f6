"""Ask a language model a quiz, read each answer's probability, and add up the scores."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from quizharness.backends.base import Connection as Connection
    from quizharness.errors import EndpointError as EndpointError
    from quizharness.errors import InputError as InputError
    from quizharness.errors import QuizharnessError as QuizharnessError
    from quizharness.errors import StorageError as StorageError
    from quizharness.quiz import load_quiz as load_quiz
    from quizharness.runs.result import Result as Result
    from quizharness.runs.result import open_results as open_results
    from quizharness.runs.start import dry_run as dry_run
    from quizharness.runs.start import run as run
    from quizharness.settings import Settings as Settings

# Each name is imported on first use, so that the command line starts at once.
_EXPORTS = {
    "backends.base": ["Connection"],
    "errors": ["EndpointError", "InputError", "QuizharnessError", "StorageError"],
    "quiz": ["load_quiz"],
    "runs.result": ["Result", "open_results"],
    "runs.start": ["dry_run", "run"],
    "settings": ["Settings"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
