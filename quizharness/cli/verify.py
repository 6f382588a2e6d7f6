"""`quizharness verify`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from quizharness.cli import options
from quizharness.cli.run import connection_from
from quizharness.errors import InputError
from quizharness.terminal import show, show_json

_SIZE = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) ?(?:([MGT])(i?)B?)?", re.IGNORECASE)


def verify(
    models: Annotated[
        list[str] | None,
        Argument(metavar="[MODEL]...", help="Hub names or folders; with --api, the server's."),
    ] = None,
    model: options.Model = None,
    models_file: Annotated[
        Path | None, Option("--list", metavar="FILE", help="More models, one a line.")
    ] = None,
    api: options.Api = None,
    registry: Annotated[Path, Option(metavar="FILE", help="Where results are kept.")] = Path(
        "verified.json"
    ),
    phases: Annotated[
        str, Option(metavar="N,N", help="1 endpoint, 2 template, 3 answers, 4 explanations.")
    ] = "1,2,3,4",
    reverify: Annotated[bool, Option("--reverify", help="Run models that have a result.")] = False,
    retry_failed: Annotated[bool, Option("--retry-failed", help="Run those that failed.")] = False,
    dry_run: options.DryRun = False,
    max_memory: Annotated[
        str | None, Option(metavar="SIZE", help="Skip models estimated to need more, as in 8GB.")
    ] = None,
    template: options.Template = None,
    promptdir: options.Promptdir = None,
    layout: Annotated[str | None, Option(metavar="NAME", help="The layout to check.")] = None,
    labels: Annotated[str | None, Option(metavar="SET", help="The labels to check.")] = None,
    as_json: options.Json = False,
    api_key_env: options.ApiKeyEnv = None,
    header: Annotated[
        list[str] | None, Option(metavar="'NAME: VALUE'", help="An extra HTTP header.")
    ] = None,
    device: options.Device = None,
    dtype: options.Dtype = None,
    revision: options.Revision = None,
    trust_remote_code: options.TrustRemoteCode = False,
) -> None:
    """Check that models give probabilities worth reading. With no model, print the registry."""
    connection = connection_from(locals())
    names = [*(models or ()), *([model] if model else ()), *_listed(models_file)]
    if not names and not api:
        _show_registries(registry, as_json)
        return
    from quizharness.verify.display import verification_text
    from quizharness.verify.models import verify_models

    results = verify_models(
        [replace(connection, model=name) for name in dict.fromkeys(names)] or connection,
        registry=registry,
        phases=[int(each) if re.fullmatch(r" ?\d ?", each) else 0 for each in phases.split(",")],
        reverify=reverify,
        retry_failed=retry_failed,
        dry_run=dry_run,
        max_memory=None if max_memory is None else _bytes(max_memory),
        report=None if as_json else lambda result: show(verification_text(result)),
        template=template,
        promptdir=promptdir,
        layout=layout,
        labels=labels,
    )
    if as_json:
        show_json([vars(r) | {"entry": r.entry and r.entry.model_dump()} for r in results])
    # Bad input or an unfinished model matters before a failed gate.
    status = min(filter(None, (result.exit_status for result in results)), default=0)
    raise Exit(0 if dry_run and status == 3 else status)


def _listed(path: Path | None) -> list[str]:
    if path is None:
        return []
    from quizharness.prompts.sources import read_text

    lines = (line.strip() for line in read_text(path).splitlines())
    if names := [line for line in lines if line and not line.startswith("#")]:
        return names
    raise InputError(f"{path}: names no model. Write one a line.")


def _bytes(size: str) -> int:
    if not (match := _SIZE.fullmatch(size.strip())):
        raise InputError(f"--max-memory takes a size such as 8GB, 7.5GiB or 500MB, not {size!r}.")
    power = 2 + "MGT".index((match[2] or "G").upper())
    return int(float(match[1]) * (1024 if match[3] else 1000) ** power)


def _show_registries(path: Path, as_json: bool) -> None:
    from quizharness.verify.display import registry_text
    from quizharness.verify.registry import load_registry

    bundled, own = load_registry().entries, load_registry(path).entries
    if as_json:
        both = {"bundled": bundled, "own": own}
        show_json({name: [entry.model_dump() for entry in some] for name, some in both.items()})
        return
    show(f"Bundled with quizharness\n{registry_text(bundled)}")
    if own:
        show(f"\nIn {path}\n{registry_text(own)}")
