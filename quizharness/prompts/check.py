"""Proving a template right, by comparing it with the model's own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from quizharness.backends.base import Endpoint
from quizharness.prompts.catalogue import Catalogue
from quizharness.prompts.choose import NoTemplate, choose_family, own_family
from quizharness.prompts.family import Family
from quizharness.prompts.prompt import Message
from quizharness.prompts.sandbox import TemplateError

_SYSTEM = Message("system", "You are a careful examiner.")
_QUESTION = Message("user", "Which is a fruit?\nA. Slate\nB. Pear")
_SHOTS = (
    Message("user", "Which is a metal?\nA. Iron\nB. Oak"),
    Message("assistant", "Answer: A"),
    Message("user", "Which is a bird?\nA. Pike\nB. Wren"),
    Message("assistant", "Answer: B"),
)
_AWKWARD = Message("user", 'Größe & "値" <b>{{ 1 + 1 }}</b>?\n\n\tA. 100%\\n\r\nB.  two spaces')

# Each is the turns, and how the reply opens.
CONVERSATIONS: dict[str, tuple[tuple[Message, ...], str]] = {
    "one question": ((_QUESTION,), ""),
    "a prefilled answer": ((_QUESTION,), "Answer:"),
    "a system prompt": ((_SYSTEM, _QUESTION), "Answer:"),
    "several turns": ((*_SHOTS, _QUESTION), "Answer:"),
    "a system prompt and several turns": ((_SYSTEM, *_SHOTS, _QUESTION), "Answer:"),
    "awkward text": ((_AWKWARD,), "Answer:"),
}
_CONTEXT_CHARS = 32


@dataclass(frozen=True, slots=True)
class Comparison:
    """One conversation as the template writes it, and as the model's own does."""

    conversation: str
    written: str
    expected: str

    @property
    def same(self) -> bool:
        return self.written == self.expected

    def first_difference(self) -> str:
        """Where the two part, in a few lines with a pointer."""
        at = len(shared_start([self.written, self.expected]))
        start, end = max(0, at - _CONTEXT_CHARS), at + _CONTEXT_CHARS
        line = self.written.count("\n", 0, at) + 1
        column = at - self.written.rfind("\n", 0, at)
        indent = len(_escaped(self.written[start:at]))
        return (
            f"with {self.conversation}, at line {line}, column {column} of the prompt:\n"
            f'  this template  "{_escaped(self.written[start:end])}"\n'
            f'  model\'s own    "{_escaped(self.expected[start:end])}"\n'
            f"{' ' * (18 + indent)}^"
        )


def check_template(family: Family, endpoint: Endpoint) -> list[Comparison]:
    """Raises `NoTemplate` if the server reports no usable template to compare with."""
    try:
        own = own_family(endpoint)
    except NoTemplate as error:
        raise NoTemplate(
            f"There is nothing to compare with for {endpoint.model}: {error}. Use --model with its "
            "hub name or folder, or try `quizharness templates rank`."
        ) from error
    comparisons = []
    for name, (messages, opening) in CONVERSATIONS.items():
        try:
            expected = write_conversation(own, messages, opening)
        except TemplateError:
            # The model's own template refuses this conversation, so it says nothing about it.
            continue
        comparisons.append(
            Comparison(name, write_conversation(family, messages, opening), expected)
        )
    return comparisons


def write_conversation(family: Family, messages: Sequence[Message], opening: str) -> str:
    """As a run would write it: with the family's default system prompt, if it has none."""
    if family.system is not None and messages[0].role != "system":
        messages = [Message("system", family.system), *messages]
    return family.wrap(family.fit(messages), opening)


def shared_start(texts: Sequence[str]) -> str:
    same = takewhile(lambda column: len(set(column)) == 1, zip(*texts, strict=False))
    return "".join(column[0] for column in same)


def _escaped(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def family_to_check(endpoint: Endpoint, catalogue: Catalogue, name: str | None = None) -> Family:
    """The named one, or else the one that the model would get if it had no template of its own."""
    if name is not None:
        return choose_family(endpoint, catalogue, name).family
    return choose_family(replace(endpoint, chat_template=None), catalogue).family
