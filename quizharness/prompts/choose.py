"""Choosing the family for a model, and saying why."""

from dataclasses import dataclass

from quizharness.backends.base import Endpoint
from quizharness.errors import InputError
from quizharness.prompts.catalogue import Catalogue
from quizharness.prompts.family import SERVER, Family, server_source
from quizharness.prompts.matching import Match, matches
from quizharness.prompts.sandbox import TemplateError
from quizharness.prompts.sources import Source


class NoTemplate(InputError):
    """Raw prompts need the model's markup, and nothing says what that is."""


@dataclass(frozen=True, slots=True)
class Choice:
    family: Family
    reason: str


def choose_family(endpoint: Endpoint, catalogue: Catalogue, template: str | None = None) -> Choice:
    """`template`, else a match in the user's folder, the server's own, or a bundled match."""
    if template is not None and template != SERVER:
        return Choice(Family(catalogue.family(template), endpoint), "named by --template")
    if template is None and (match := best_match(endpoint, catalogue.own_families)):
        return _by_name(match, endpoint, catalogue)
    try:
        return Choice(own_family(endpoint), "the model's own, as the server reports it")
    except NoTemplate as error:
        if template == SERVER:
            raise InputError(f"--template {SERVER}: {error}") from error
        obstacle = str(error)
    if endpoint.base_model:
        reason = "the server says that the model has no chat template"
        return Choice(Family(catalogue.family("plain"), endpoint), reason)
    if match := best_match(endpoint, catalogue.bundled_families):
        choice = _by_name(match, endpoint, catalogue)
        return Choice(choice.family, f"{choice.reason}; {obstacle}")
    raise NoTemplate(
        f"No template is known for {endpoint.full_name or endpoint.model}: {obstacle}, and no "
        "family matches the name. Name one with --template (see `quizharness templates list`; "
        "`plain` suits a base model), let `quizharness templates rank` try them all, or write one "
        "with `quizharness templates new NAME --from MODEL`."
    )


def own_family(endpoint: Endpoint) -> Family:
    """The template that the server reports for its model."""
    if not endpoint.chat_template:
        raise NoTemplate("the server reports no chat template")
    source = server_source(endpoint.chat_template)
    try:
        family = Family(source, endpoint)
    except TemplateError as error:
        raise NoTemplate(f"the server's template cannot be used ({error})") from error
    if "eos_token" in endpoint.chat_template and not endpoint.eos_token:
        raise NoTemplate("the server's template needs an EOS token that the server does not report")
    return family


def best_match(endpoint: Endpoint, families: dict[str, Source]) -> Match | None:
    for name in (endpoint.full_name, endpoint.model):
        if name and (found := matches(name, families.values())):
            return found[0]
    return None


def _by_name(match: Match, endpoint: Endpoint, catalogue: Catalogue) -> Choice:
    own = match.source in catalogue.own_families.values()
    where = match.source.path.name + (" in --promptdir" if own else ", bundled")
    reason = f"the model's name matches {match.pattern!r} ({where})"
    return Choice(Family(catalogue.family(match.source.name), endpoint), reason)
