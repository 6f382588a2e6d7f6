"""Ask a language model a quiz, read each answer's probability, and add up the scores."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from quizharness.backends.base import Connection as Connection
    from quizharness.errors import EndpointError as EndpointError
    from quizharness.errors import InputError as InputError
    from quizharness.errors import QuizharnessError as QuizharnessError
    from quizharness.errors import StorageError as StorageError
    from quizharness.perplexity import measure_perplexity as measure_perplexity
    from quizharness.quiz import load_quiz as load_quiz
    from quizharness.report.export import export as export
    from quizharness.report.figures import save_figures as save_figures
    from quizharness.report.page import build_report as build_report
    from quizharness.runs.result import Result as Result
    from quizharness.runs.result import open_results as open_results
    from quizharness.runs.start import dry_run as dry_run
    from quizharness.runs.start import run as run
    from quizharness.scoring.compare import compare as compare
    from quizharness.scoring.expected import check_expected as check_expected
    from quizharness.scoring.results import Summary as Summary
    from quizharness.scoring.study import analyse as analyse
    from quizharness.settings import Settings as Settings
    from quizharness.studies.conduct import run_study as run_study
    from quizharness.studies.conduct import study_size as study_size
    from quizharness.verify.models import verify_models as verify_models
    from quizharness.verify.registry import load_registry as load_registry

# Each name is imported on first use, so that the command line starts at once.
_EXPORTS = {
    "backends.base": ["Connection"],
    "errors": ["EndpointError", "InputError", "QuizharnessError", "StorageError"],
    "perplexity": ["measure_perplexity"],
    "quiz": ["load_quiz"],
    "report.export": ["export"],
    "report.figures": ["save_figures"],
    "report.page": ["build_report"],
    "runs.result": ["Result", "open_results"],
    "runs.start": ["dry_run", "run"],
    "scoring.compare": ["compare"],
    "scoring.expected": ["check_expected"],
    "scoring.results": ["Summary"],
    "scoring.study": ["analyse"],
    "settings": ["Settings"],
    "studies.conduct": ["run_study", "study_size"],
    "verify.models": ["verify_models"],
    "verify.registry": ["load_registry"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
