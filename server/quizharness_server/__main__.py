"""python -m quizharness_server MODEL"""

import typer

from quizharness_server.command import serve
from quizharness_server.options import StartupError, is_installed


def main() -> None:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(serve)
    try:
        if not is_installed():
            raise StartupError('The server\'s libraries are missing: pip install ".[server]"')
        app()
    except StartupError as error:
        typer.echo(error, err=True)
        raise SystemExit(2) from None


if __name__ == "__main__":
    main()
