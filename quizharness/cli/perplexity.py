"""`quizharness perplexity`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from quizharness.cli import options
from quizharness.cli.progress import progress_bar
from quizharness.cli.run import connection_from
from quizharness.terminal import show, show_json


def perplexity(
    file: Annotated[Path, Argument(metavar="FILE", help="A UTF-8 text file.")],
    model: options.Model = None,
    api: options.Api = None,
    window: Annotated[
        int | None, Option(metavar="N", help="Tokens in a window. Default: 2048, or the context.")
    ] = None,
    stride: Annotated[
        int | None, Option(metavar="N", help="Slide by N tokens. Default: disjoint windows.")
    ] = None,
    outdir: options.Outdir = Path("runs"),
    as_json: options.Json = False,
    api_key_env: options.ApiKeyEnv = None,
    device: options.Device = None,
    dtype: options.Dtype = None,
    revision: options.Revision = None,
    trust_remote_code: options.TrustRemoteCode = False,
) -> None:
    """Measure a model's perplexity on a text. The same command resumes."""
    connection = connection_from(locals())
    from quizharness.perplexity import measure_perplexity

    with progress_bar("Windows") as progress:
        result = measure_perplexity(
            file, connection, window=window, stride=stride, outdir=outdir, progress=progress
        )
    if as_json:
        show_json(asdict(result))
        return
    show(
        f"{result.model} on {file}\n"
        f"Perplexity     {result.perplexity:,.4f}\n"
        f"Bits per byte  {result.bits_per_byte:.4f}\n"
        f"Scored         {result.scored_tokens:,} tokens, {result.scored_bytes:,} bytes\n"
        f"Windows        {result.windows:,} of up to {result.window:,} tokens, "
        f"{result.stride:,} apart"
    )
