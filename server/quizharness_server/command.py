"""The command line that `quizharness serve` and `python -m quizharness_server` share."""

from typing import Annotated

import typer

from quizharness_server.options import API_KEY_VARIABLE, ServerOptions, StartupError


def serve(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A Hugging Face hub name, or a model's folder.")
    ],
    host: Annotated[
        str, typer.Option(help="Address to listen on; beyond loopback it needs an API key.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free port.")] = 8000,
    device: Annotated[
        str | None, typer.Option(help="cuda, cuda:N, mps or cpu. By default, the best one here.")
    ] = None,
    dtype: Annotated[
        str | None,
        typer.Option(help="float32, bfloat16 or float16. By default, float32 on a CPU."),
    ] = None,
    revision: Annotated[
        str | None, typer.Option(help="A branch, tag or commit of a hub model.")
    ] = None,
    trust_remote_code: Annotated[
        bool, typer.Option("--trust-remote-code", help="Run code that comes with the model.")
    ] = False,
    api_key: Annotated[
        str | None,
        typer.Option(
            envvar=API_KEY_VARIABLE,
            help="The key that clients must send. Prefer the variable: others can see arguments.",
        ),
    ] = None,
    cache_mb: Annotated[
        int | None, typer.Option(min=0, help="Memory for the prefix cache, in MiB.")
    ] = None,
    max_pixels: Annotated[
        int | None, typer.Option(min=1024, help="Scale larger images down to this many pixels.")
    ] = None,
    max_requests: Annotated[
        int | None, typer.Option(min=1, help="Requests in progress at once; more get a 429.")
    ] = None,
) -> None:
    """Serve a model through an OpenAI-compatible API."""
    from quizharness_server.limits import MIB
    from quizharness_server.serving import listen, serve_model

    if api_key is not None and not (api_key.isascii() and api_key.split() == [api_key]):
        raise StartupError("The API key must be ASCII, with no spaces, and not empty.")
    cache_bytes = None if cache_mb is None else cache_mb * MIB
    options = ServerOptions(
        model, revision, device, dtype, trust_remote_code, cache_bytes, max_pixels, max_requests
    )
    with listen(host, port, api_key) as listener:
        typer.echo(f"Loading {model}", err=True)
        serve_model(options, listener, api_key, lambda url: typer.echo(f"Serving {model} at {url}"))
