"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Model = Annotated[
    str | None,
    Option(metavar="NAME", help="A hub name or folder to load; with --api, the server's model."),
]
Api = Annotated[
    str | None,
    Option(metavar="URL", help="A running OpenAI-compatible server, with or without /v1."),
]
ApiKeyEnv = Annotated[
    str | None, Option(metavar="VARIABLE", help="The environment variable that holds the key.")
]
Template = Annotated[
    str | None, Option(metavar="NAME", help="The family template. Default: the model's own.")
]
Promptdir = Annotated[
    Path | None, Option(metavar="DIR", help="A folder of your own templates and layouts.")
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON, and nothing else.")]
Outdir = Annotated[Path, Option(metavar="DIR", help="Where run folders go.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would be asked, and ask nothing.")]
Device = Annotated[
    str | None,
    Option(metavar="NAME", help="For a loaded model: cuda, mps, cpu. Default: the best."),
]
Dtype = Annotated[
    str | None, Option(metavar="NAME", help="For a loaded model: float32, bfloat16, float16.")
]
Revision = Annotated[
    str | None, Option(metavar="REF", help="For a loaded model: a hub branch, tag or commit.")
]
TrustRemoteCode = Annotated[
    bool, Option("--trust-remote-code", help="For a loaded model: run code that comes with it.")
]
