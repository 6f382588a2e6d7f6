"""`quizharness run`."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from quizharness.cli import options
from quizharness.cli.progress import progress_bar
from quizharness.errors import InputError
from quizharness.terminal import show, show_json, warn

if TYPE_CHECKING:
    from quizharness.backends.base import Connection
    from quizharness.readings import Usage
    from quizharness.runs.preview import Preview
    from quizharness.runs.result import Result

_QUIZ = "A file, a folder, or a bundled quiz: values, personality, knowledge."
_SHOWN_FAILURES = 3


def _option(metavar: str, text: str, *names: str, **bounds: Any) -> Any:
    return Option(*names, metavar=metavar, help=text, **bounds)


def run(
    quiz: Annotated[str | None, Argument(metavar="QUIZ", help=f"{_QUIZ} Default: values.")] = None,
    questions: Annotated[str | None, _option("FILE", "The same as QUIZ.")] = None,
    model: options.Model = None,
    api: options.Api = None,
    outdir: options.Outdir = Path("runs"),
    addname: Annotated[str | None, _option("TEXT", "Add this to the model's name.")] = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
    limit: Annotated[int | None, _option("N", "Ask only the first N questions.")] = None,
    sample: Annotated[int | None, _option("N", "Ask N questions drawn at random.")] = None,
    seed: Annotated[int, _option("N", "Decides every random draw of questions.")] = 0,
    tags: Annotated[list[str] | None, _option("TAG", "Only this tag; repeatable.", "--tag")] = None,
    subjects: Annotated[
        list[str] | None, _option("NAME", "Only this subject; repeatable.", "--subject")
    ] = None,
    template: options.Template = None,
    promptdir: options.Promptdir = None,
    layout: Annotated[
        str | None, _option("NAME", "How questions are worded; see `templates list`.")
    ] = None,
    labels: Annotated[str | None, _option("SET", "letters, llmquiz, digits, or X,Y,Z.")] = None,
    sysprompt: Annotated[Path | None, _option("FILE", "Read the system prompt from it.")] = None,
    shots: Annotated[int, _option("N", "Solved examples before each question.")] = 0,
    shots_file: Annotated[
        Path | None, _option("FILE", "The examples. Default: the dev split beside QUIZ.")
    ] = None,
    shots_as: Annotated[str, _option("text|turns", "How examples are shown.")] = "text",
    method: Annotated[
        str | None, _option("NAME", "logprobs, likelihood, sampling or text. Default: the best.")
    ] = None,
    orders: Annotated[
        str, _option("NAME", "Option orders to ask: cyclic, mirror, all, estimate or 1.")
    ] = "cyclic",
    samples: Annotated[int, _option("N", "Replies to each prompt, when sampling.")] = 10,
    reasoning_tokens: Annotated[int, _option("N", "Limit on reasoning and free replies.")] = 512,
    explain: Annotated[bool, Option(help="Have each choice explained.")] = True,
    explain_tokens: Annotated[int, _option("N", "Limit on an explanation.")] = 96,
    free_reply: Annotated[
        bool, Option("--free-reply", help="Check the letters against an unforced reply.")
    ] = False,
    min_mass: Annotated[float, _option("P", "Label mass below which there is no answer.")] = 0.25,
    min_coverage: Annotated[float, _option("P", "Share answered that a score needs.")] = 0.75,
    normalise: Annotated[str, _option("UNIT", "Likelihoods in total, by token or byte.")] = "byte",
    api_key_env: options.ApiKeyEnv = None,
    header: Annotated[
        list[str] | None, _option("'NAME: VALUE'", "Send this header; repeatable.")
    ] = None,
    dialect: Annotated[str | None, _option("NAME", "Force the kind of server.")] = None,
    route: Annotated[str | None, _option("raw|chat", "Force the route.")] = None,
    concurrency: Annotated[int | None, _option("N", "The most requests at once.", min=1)] = None,
    timeout: Annotated[float, _option("SECONDS", "How long a server may be silent.", min=1)] = 600,
    token_budget: Annotated[int | None, _option("N", "Stop after N tokens.", min=1)] = None,
    price_in: Annotated[float, _option("PRICE", "Of a million prompt tokens.", min=0)] = 0,
    price_out: Annotated[float, _option("PRICE", "Of a million reply tokens.", min=0)] = 0,
    device: options.Device = None,
    dtype: options.Dtype = None,
    revision: options.Revision = None,
    max_pixels: Annotated[
        int | None, _option("N", "For a loaded model: shrink larger images.", min=1)
    ] = None,
    trust_remote_code: options.TrustRemoteCode = False,
) -> None:
    """Put a quiz to a model and score it. The same command resumes."""
    given = dict(locals())
    import quizharness
    from quizharness.quiz.documents import read_text
    from quizharness.report.terminal import print_summary
    from quizharness.scoring.summary import result_json

    if quiz and questions:
        raise InputError("Give the quiz once: as QUIZ or with --questions.")
    source, connection = quiz or questions or "values", connection_from(given)
    settings: Any = {
        name: given[name]
        for name in quizharness.Settings.model_fields
        if given.get(name) is not None
    }
    if sysprompt:
        settings["system_prompt"] = read_text(sysprompt)

    if dry_run:
        preview = quizharness.dry_run(source, connection, **settings)
        cost = _cost(preview.usage, price_in, price_out)
        if as_json:
            show_json(asdict(preview) | {"max_cost": cost})
        else:
            _print_preview(preview, cost)
        return

    with progress_bar("Asking") as progress:
        result = quizharness.run(
            source, connection, outdir=outdir, addname=addname, progress=progress, **settings
        )
    if as_json:
        show_json(json.loads(result_json(result.summary)))
    else:
        print_summary(result.run, result.summary)
    if (cost := _cost(result.summary.usage, price_in, price_out)) is not None:
        (warn if as_json else show)(f"Cost at the prices given: {cost:,.4f}")
    if not result.finished:
        warn_unfinished(result)
        raise Exit(1)


def connection_from(given: Mapping[str, Any]) -> "Connection":
    """The options of a command that say how to reach the model."""
    from quizharness.backends.base import Connection

    headers = {}
    for line in given.get("header") or ():
        name, colon, value = line.partition(":")
        if not colon:
            # The value is not shown: it may be a key.
            raise InputError("--header takes 'NAME: VALUE'; one has no colon.")
        headers[name.strip()] = value.strip()
    if given.get("route") not in (None, "raw", "chat"):
        raise InputError("--route takes raw or chat.")
    named = {each.name: given[each.name] for each in fields(Connection) if each.name in given}
    return Connection(**named, headers=headers)


def warn_unfinished(result: "Result") -> None:
    failures = list(result.failures.items())
    for question_id, message in failures[:_SHOWN_FAILURES]:
        warn(f"Question {question_id} failed: {message}")
    if len(failures) > _SHOWN_FAILURES:
        warn(f"So did {len(failures) - _SHOWN_FAILURES:,} more; the report lists them.")
    if result.run.stopped:
        warn(result.run.stopped)
    warn(f"{result.run.folder} is not finished. Run the same command to ask what is missing.")


def _cost(usage: "Usage", price_in: float, price_out: float) -> float | None:
    if not (price_in or price_out):
        return None
    return (usage.prompt_tokens * price_in + usage.completion_tokens * price_out) / 1e6


def _print_preview(preview: "Preview", cost: float | None) -> None:
    for number, prompt in enumerate(preview.prompts, 1):
        show(f"--- prompt {number} ---\n{prompt}\n")
    show(
        f"{preview.questions:,} questions, {preview.requests:,} requests to {preview.model}, "
        f"by {preview.method}.\nAbout {preview.prompt_tokens:,} prompt tokens "
        f"({preview.counted_with}) and at most {preview.max_completion_tokens:,} reply tokens."
    )
    if cost is not None:
        show(f"Cost at the prices given: at most about {cost:,.4f}")
