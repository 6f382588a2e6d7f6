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
