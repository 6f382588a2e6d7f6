"""The command line: each command is a thin module over the Python API."""

import io
import sys
from importlib import import_module

import typer

from quizharness.cli.progress import notices
from quizharness.errors import QuizharnessError
from quizharness.terminal import warn

# What typer exits with after Ctrl-C.
_INTERRUPTED = 130
COMMANDS = (
    "run",
    "validate",
    "report",
    "export",
    "compare",
    "study",
    "perplexity",
    "templates",
    "verify",
    "serve",
)


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Ask a language model a quiz, read each answer's probability, and add up the scores.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        # A traceback's local variables could show a key.
        pretty_exceptions_enable=False,
    )
    app.callback()(lambda: None)
    for name in COMMANDS:
        command = getattr(import_module(f"quizharness.cli.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main(args: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with notices():
            build_app()(args, prog_name="quizharness")
    except QuizharnessError as error:
        warn(f"error: {error}")
        sys.exit(error.exit_status)
    except SystemExit as stop:
        if stop.code != _INTERRUPTED:
            raise
        warn("Interrupted. What was finished is kept: run the same command to go on.")
        sys.exit(1)
