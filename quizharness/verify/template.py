"""Phase 2: does the model get the tokens that it was trained to expect?"""

from contextlib import suppress
from itertools import takewhile

from quizharness.backends.base import Endpoint
from quizharness.prompts.check import check_template
from quizharness.prompts.choose import NoTemplate, own_family
from quizharness.prompts.family import SERVER, USER, Family
from quizharness.prompts.layout import follow
from quizharness.prompts.prompt import Prompt
from quizharness.verify.results import Check, at_most, judged, unchecked
from quizharness.verify.subject import Subject, easy_quiz, label_prompt, labels_of

_NO_TOKENIZER = "The server has no tokenizer route."
_SERVER_WRAPS = "On a chat route the server writes the markup."


async def check_markup(subject: Subject) -> list[Check]:
    prompter = subject.prompter()
    prompt = label_prompt(prompter, easy_quiz().questions[0])
    labels = labels_of(subject.settings, prompter.wording.layout)
    ending = judged(
        "end of the prompt",
        None,
        not (prompt.text or prompt.opening).endswith((" ", "\t")),
        "no space",
        "The prompt ends with a space, which belongs to the label's own token. Remove it from the "
        "layout's `opening`.",
    )
    return [
        _matches(prompter.family, subject.backend.endpoint),
        await _one_bos(subject, prompt),
        ending,
        await _single_tokens(subject, prompt, labels)
        if ending.outcome == "pass"
        else unchecked("labels of several tokens", "The space must go first."),
    ]


def _matches(family: Family | None, endpoint: Endpoint) -> Check:
    name = "differences from its own"
    if family is None or endpoint.route == "chat":
        return unchecked(name, _SERVER_WRAPS)
    if family.name == SERVER:
        return unchecked(name, "The model's own template is in use.")
    try:
        different = [each for each in check_template(family, endpoint) if not each.same]
    except NoTemplate:
        return unchecked(name, "The server reports no usable template to compare with.")
    first = different[0].first_difference() if different else ""
    advice = (
        f"The template {family.name} is not the model's own. Mend it, or use --template {SERVER}. "
        f"They differ {first}"
    )
    return at_most(name, len(different), 0, advice)


async def _one_bos(subject: Subject, prompt: Prompt) -> Check:
    name, endpoint = "BOS tokens", subject.backend.endpoint
    if prompt.text is None:
        return unchecked(name, _SERVER_WRAPS)
    tokens = await subject.backend.tokenize(prompt.text)
    if tokens is None:
        return unchecked(name, _NO_TOKENIZER)
    ids = [token.id for token in tokens if not token.text.isspace()]
    repeats = len(list(takewhile(lambda each: each == ids[0], ids)))
    advice = "The prompt begins with more than one BOS. Write it once in the template."
    if not endpoint.bos_token:
        return judged(name, None, repeats == 1, "first token not repeated", advice)
    bos = await subject.backend.tokenize(endpoint.bos_token, as_prompt=False) or []
    count = repeats if ids[0] in [token.id for token in bos] else 0
    if count == 0 and _needs_bos(endpoint):
        advice = "The model's own template begins with its BOS. Begin yours with {{ bos_token }}."
        return judged(name, count, False, "exactly 1", advice)
    return at_most(name, count, 1, advice)


def _needs_bos(endpoint: Endpoint) -> bool:
    with suppress(NoTemplate):
        own = own_family(endpoint).render([USER])
        return own.startswith(endpoint.bos_token)
    return False


async def _single_tokens(subject: Subject, prompt: Prompt, labels: tuple[str, ...]) -> Check:
    """A label must add one token to the prompt, and leave the prompt's own tokens as they are."""
    name, text = "labels of several tokens", prompt.text or prompt.opening

    async def ids(of: str) -> list[int] | None:
        tokens = await subject.backend.tokenize(of, as_prompt=False)
        return None if tokens is None else [token.id for token in tokens]

    if (before := await ids(text)) is None:
        return unchecked(name, _NO_TOKENIZER)
    split, merged = [], []
    for label in labels:
        after = await ids(follow(text, label)) or []
        if after[: len(before)] != before:
            merged.append(label)
        elif len(after) != len(before) + 1:
            split.append(label)
    advice = [
        f"{', '.join(split)}: more than one token here. Choose others with --labels." * bool(split),
        f"{', '.join(merged)}: joined with the prompt's last token. Use a layout whose `opening` "
        "ends with a colon." * bool(merged),
    ]
    return at_most(name, len(split) + len(merged), 0, " ".join(filter(None, advice)))
