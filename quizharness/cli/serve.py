"""quizharness serve"""

from functools import wraps
from typing import Any

from quizharness.errors import InputError, MissingExtra
from quizharness_server import command
from quizharness_server.options import StartupError, is_installed


@wraps(command.serve)
def serve(**options: Any) -> None:
    if not is_installed():
        raise MissingExtra("server")
    try:
        command.serve(**options)
    except StartupError as error:
        raise InputError(str(error)) from error
