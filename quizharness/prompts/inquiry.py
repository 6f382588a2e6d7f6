"""Finding out, from a model's files, its server or just its name, what it would be sent."""

from pathlib import Path

from quizharness.backends.base import Connection, Endpoint
from quizharness.blocking import block_on
from quizharness.prompts.catalogue import Catalogue
from quizharness.prompts.choose import NoTemplate, choose_family
from quizharness.prompts.display import BOUNDARY, LEGEND, visible
from quizharness.prompts.matching import matches
from quizharness.prompts.model_files import read_model_files
from quizharness.prompts.prompt import Prompt
from quizharness.prompts.prompter import Prompter
from quizharness.quiz.model import Quiz
from quizharness.runs.start import open_backend
from quizharness.settings import Settings


def markup_of(connection: Connection) -> Endpoint:
    """What the server reports, or without one, what the model's files say."""
    if connection.api is None:
        return read_model_files(connection.model or "")

    async def probe() -> Endpoint:
        async with open_backend(connection) as backend:
            return backend.endpoint

    return block_on(probe())


def explain_choice(connection: Connection, promptdir: Path | None) -> str:
    """With neither a server nor a folder to look at, only the name is judged."""
    catalogue, model = Catalogue(promptdir), connection.model or ""
    by_name = connection.api is None and not Path(model).is_dir()
    endpoint = Endpoint(model, route="raw") if by_name else markup_of(connection)
    if endpoint.route == "chat":
        return "chat: the server takes messages, and writes the markup itself"
    try:
        choice = choose_family(endpoint, catalogue)
    except NoTemplate:
        if not by_name:
            raise
        raise NoTemplate(
            f"No family matches the name {model}. A run uses the model's own template where the "
            "server reports one. Otherwise write one: quizharness templates new NAME --from MODEL"
        ) from None
    name = choice.family.name
    reason = choice.reason.partition("; ")[0] if by_name else choice.reason
    lines = [f"{name}: {reason}"]
    others = matches(endpoint.full_name or endpoint.model, catalogue.families.values())
    lines += [
        f"  also matches {each.source.name} ({each.pattern!r}, priority {each.priority})"
        for each in others
        if each.source.name != name
    ]
    if by_name and name.lower() not in catalogue.own_families:
        lines.append("A server that reports the model's own template uses that instead.")
    return "\n".join(lines)


def picture_prompt(quiz: Quiz, settings: Settings, connection: Connection) -> str:
    """The first question's prompt, made visible. Token boundaries need a model."""
    if not (connection.model or connection.api):
        endpoint = Endpoint("any model", route="raw", base_model=True, adds_bos=False)
        prompter, prompt = _first_prompt(quiz, settings, endpoint)
        return _picture(prompter, endpoint, [prompt.transcript()])

    async def with_tokens() -> str:
        async with open_backend(connection) as backend:
            prompter, prompt = _first_prompt(quiz, settings, backend.endpoint)
            tokens = await backend.tokenize(prompt.text) if prompt.text else None
            pieces = [token.text for token in tokens] if tokens else [prompt.transcript()]
            return _picture(prompter, backend.endpoint, pieces)

    return block_on(with_tokens())


def _first_prompt(quiz: Quiz, settings: Settings, endpoint: Endpoint) -> tuple[Prompter, Prompt]:
    prompter, question = Prompter(quiz, settings, endpoint), quiz.questions[0]
    return prompter, prompter.ask(question, tuple(range(len(question.options))))


def _picture(prompter: Prompter, endpoint: Endpoint, pieces: list[str]) -> str:
    wording, family = prompter.wording, prompter.family
    control = {*endpoint.control_tokens, *(family.control_tokens if family else ())}
    tokens = (
        f"{BOUNDARY} parts the {len(pieces)} tokens"
        if len(pieces) > 1
        else "Token boundaries need a tokenizer: --model, or --api with a server that has one."
    )
    stops = ", ".join(map(repr, family.stop)) if family else ""
    return (
        f"Template: {wording.template}. Layout: {wording.layout}. Stops at: {stops or 'EOS'}\n\n"
        f"{visible(pieces, control)}\n\n{LEGEND}\n{tokens}"
    )
