"""`quizharness templates`: look at, write and prove templates."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from quizharness.cli import options

if TYPE_CHECKING:
    from quizharness.backends.base import Connection

templates = typer.Typer(
    help="List, show, write, check and rank templates.", no_args_is_help=True, rich_markup_mode=None
)

Name = Annotated[str | None, Argument(metavar="[NAME]", help="A template's name, or its file.")]
Model = Annotated[
    str | None,
    Option(metavar="NAME", help="A hub name or folder; with --api, the server's model."),
]


@templates.command("list")
def list_all(promptdir: options.Promptdir = None) -> None:
    """List the families, the layouts and the label sets."""
    from quizharness.prompts.catalogue import Catalogue
    from quizharness.prompts.display import catalogue_text
    from quizharness.terminal import show

    show(catalogue_text(Catalogue(promptdir)))


@templates.command()
def which(
    model: Annotated[
        str | None,
        Argument(metavar="[MODEL]", help="A hub name, folder, GGUF file name or Ollama tag."),
    ] = None,
    api: options.Api = None,
    api_key_env: options.ApiKeyEnv = None,
    promptdir: options.Promptdir = None,
) -> None:
    """Say which template a model gets, and why."""
    from quizharness.prompts.inquiry import explain_choice
    from quizharness.terminal import show

    show(explain_choice(_connection(model, api, api_key_env), promptdir))


@templates.command("show")
def show_prompt(
    name: Name = None,
    template: options.Template = None,
    model: options.Model = None,
    api: options.Api = None,
    api_key_env: options.ApiKeyEnv = None,
    promptdir: options.Promptdir = None,
    layout: Annotated[str | None, Option(metavar="NAME", help="How it is worded.")] = None,
    labels: Annotated[str | None, Option(metavar="SET", help="The options' labels.")] = None,
    sysprompt: Annotated[Path | None, Option(metavar="FILE", help="A system prompt.")] = None,
    questions: Annotated[
        str, Option(metavar="QUIZ", help="The quiz whose first question is shown.")
    ] = "knowledge",
) -> None:
    """Show a prompt with its whitespace and control tokens; with a model, its tokens too."""
    from quizharness.backends.base import Connection
    from quizharness.prompts.inquiry import picture_prompt
    from quizharness.prompts.sources import read_text
    from quizharness.quiz import load_quiz
    from quizharness.settings import read_settings
    from quizharness.terminal import show

    given = {
        "template": name or template,
        "promptdir": promptdir,
        "layout": layout,
        "labels": labels,
        "system_prompt": read_text(sysprompt) if sysprompt else None,
    }
    settings = read_settings({key: value for key, value in given.items() if value is not None})
    connection = Connection(model=model, api=api, api_key_env=api_key_env)
    show(picture_prompt(load_quiz(questions), settings, connection))


@templates.command()
def new(
    name: Annotated[str, Argument(metavar="NAME", help="What to call the family.")],
    source: Annotated[
        str | None,
        Option("--from", metavar="MODEL", help="A hub name, a folder or a server's URL."),
    ] = None,
    api: options.Api = None,
    api_key_env: options.ApiKeyEnv = None,
    promptdir: Annotated[Path, Option(metavar="DIR", help="Where the file goes.")] = Path(
        "templates"
    ),
) -> None:
    """Write a family file from a model's own chat template."""
    from quizharness.prompts.derive import new_family
    from quizharness.prompts.inquiry import markup_of
    from quizharness.terminal import show, warn

    if source and source.startswith(("http://", "https://")):
        source, api = None, source
    path = new_family(name, markup_of(_connection(source, api, api_key_env)), promptdir)
    show(str(path))
    warn(f"With --promptdir {promptdir}, `run` and `verify` now use it for this model.")


@templates.command()
def check(
    name: Name = None,
    template: options.Template = None,
    model: Model = None,
    api: options.Api = None,
    api_key_env: options.ApiKeyEnv = None,
    promptdir: options.Promptdir = None,
) -> None:
    """Compare a template with the model's own. Without NAME: the one that its name matches."""
    from quizharness.prompts.catalogue import Catalogue
    from quizharness.prompts.check import check_template, family_to_check
    from quizharness.prompts.display import comparisons_text
    from quizharness.prompts.inquiry import markup_of
    from quizharness.terminal import show

    catalogue = Catalogue(promptdir)
    endpoint = markup_of(_connection(model, api, api_key_env))
    family = family_to_check(endpoint, catalogue, name or template)
    comparisons = check_template(family, endpoint)
    show(comparisons_text(family.name, endpoint.model, comparisons))
    if not all(each.same for each in comparisons):
        raise typer.Exit(3)


@templates.command()
def rank(
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME]...", help="The candidates. Default: all.")
    ] = None,
    model: options.Model = None,
    api: options.Api = None,
    api_key_env: options.ApiKeyEnv = None,
    promptdir: options.Promptdir = None,
    limit: Annotated[int, Option(min=1, metavar="N", help="How many questions each gets.")] = 20,
    as_json: options.Json = False,
) -> None:
    """Try templates on a live model, and order them by label mass and accuracy."""
    import json
    from dataclasses import asdict

    from quizharness.blocking import block_on
    from quizharness.prompts.rank import Trial, rank_templates, trials_text
    from quizharness.runs.start import open_backend
    from quizharness.terminal import show

    async def try_them() -> list[Trial]:
        async with open_backend(_connection(model, api, api_key_env)) as backend:
            folder = str(promptdir) if promptdir else None
            return await rank_templates(backend, names or (), promptdir=folder, limit=limit)

    trials = block_on(try_them())
    show(json.dumps([asdict(each) for each in trials]) if as_json else trials_text(trials))


def _connection(model: str | None, api: str | None, api_key_env: str | None) -> "Connection":
    from quizharness.backends.base import Connection
    from quizharness.errors import InputError

    if not (model or api):
        raise InputError("Name a model, or a running server with --api URL.")
    return Connection(model=model, api=api, api_key_env=api_key_env)
