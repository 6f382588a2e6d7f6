"""Options that speak of other options: "none of the above", "both A and B"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from quizharness.prompts.prompt import Order
from quizharness.quiz.model import Question

_SOME = r"\b(?:all|none|both|neither|either|any|each|some|one|two|three)\b"
_BY_PLACE = re.compile(
    rf"{_SOME}(?: \w+){{0,4}}? (?:above|below|preceding|foregoing|aforementioned)"
    r"(?=\s*(?:$|[^\w\s$€£-])| (?:are|is|were|was|can|could|may|would|will|apply|and|but|except"
    r"|options?|answers?|choices?|statements?|reasons?|mentioned|listed)\b)"
    r"|\bof the (?:above|foregoing)\b|\b(?:previous|preceding|above) (?:option|answer|choice)"
    r"|\b(?:first|last) (?:two|three) (?:options|answers|choices)"
    r"|\b(?:de las|de los|das|dos) anteriores\b|\b(?:delle|dei) precedenti\b|\bci-dessus\b"
    r"|\b(?:réponses|propositions) précédentes\b|\b(?:der|alle) (?:oben ?)?genannten\b"
    r"|\b(?:вс[её]|ничего из|ни один из) (?:выше)?перечисленн|以上(?:都|皆|均|全|选项)|上記の",
    re.IGNORECASE,
)
_THE_REST = re.compile(
    rf"\W*(?:{_SOME}(?: of (?:these|those|them|the (?:other )?(?=options|answers|choices|others)))"
    r" ?(?:options|answers|choices|others|statements)?|both|neither)"
    r"(?: (?:is|are) \w+)?\W*",
    re.IGNORECASE,
)

_LABEL = r"(?:\([A-Za-z]\)|(?<![\w'’-])[A-Za-z](?![\w'’-])\)?)"
_AND = r"(?:\s*,\s*(?:and |or |nor |& )?|\s*[&+/]\s*| (?:and|or|nor|but not|und|et|и) )"
_LIST = rf"{_LABEL}(?:{_AND}{_LABEL})+"
# The whole option is a list of labels, with nothing but filler around it.
_ONLY_LABELS = re.compile(
    r"\W*?(?:(?:both|either|neither|only|all|none|of|options?|answers?|choices?) )*"
    rf"(?P<labels>{_LIST})"
    r"(?:,? (?:only|both|all|above|together|are|is|not|correct|incorrect|true|false|right|wrong))*"
    r"[\s.]*",
    re.IGNORECASE,
)
_NAMED_LABELS = re.compile(
    rf"\b(?i:options?|answers?|choices?) (?P<labels>(?![aI] (?!and|or)){_LABEL}(?:{_AND}{_LABEL})*"
    rf"|(?<=[^r] )[1-9](?:{_AND}[1-9])*(?![\w'’]))"
)
_PERHAPS_LABELS = re.compile(
    rf"\b(?i:both|either|neither|same as|all but|except) (?P<labels>{_LIST}|[A-Z](?![\w'’]))"
)
_PLACEHOLDER = re.compile(r"\W*(?:option|answer|choice) \W?\w\W*", re.IGNORECASE)
_ONE_LABEL = re.compile(r"(?<![\w'’])[A-Za-z1-9](?![\w'’])")


@dataclass(frozen=True, slots=True)
class Mention:
    """A character of an option's text that is the label of option `target` in the quiz file."""

    position: int
    target: int


@dataclass(frozen=True, slots=True)
class Ties:
    """What binds a question's options to their places, by their indexes in the quiz file."""

    fixed: frozenset[int]
    # Nothing may move from one side of these to the other.
    barriers: frozenset[int]
    mentions: dict[int, tuple[Mention, ...]]


_NO_TIES = Ties(frozenset(), frozenset(), {})


def ties_of(question: Question) -> Ties:
    texts = tuple([option.text for option in question.options])
    if not _may_refer(texts):
        return _NO_TIES
    return _ties(texts, f"{question.context}\n{question.text}")


def option_texts(question: Question, order: Order, labels: Sequence[str]) -> list[str]:
    """The options as shown, each mention of another option under the label that it now has."""
    texts = [question.options[index].text for index in order]
    for index, mentions in ties_of(question).mentions.items():
        characters = list(question.options[index].text)
        for mention in mentions:
            label = labels[order.index(mention.target)]
            # "(a) and (b)" stays as it was typed while those options keep their letters.
            if characters[mention.position].upper() != label:
                characters[mention.position] = label
        texts[order.index(index)] = "".join(characters)
    return texts


@lru_cache(maxsize=4096)
def _may_refer(texts: tuple[str, ...]) -> bool:
    return any(_BY_PLACE.search(t) or _THE_REST.fullmatch(t) or _label_lists(t) for t in texts)


def _label_lists(text: str) -> list[tuple[list[re.Match[str]], bool]]:
    """Each run of labels in the text, and whether its wording leaves no doubt that it is one."""
    if not _ONE_LABEL.search(text) or _PLACEHOLDER.fullmatch(text):
        return []
    whole = _ONLY_LABELS.fullmatch(text)
    sure = [whole] if whole else list(_NAMED_LABELS.finditer(text))
    return [
        (list(_ONE_LABEL.finditer(text, *match.span("labels"))), bool(sure))
        for match in sure or _PERHAPS_LABELS.finditer(text)
    ]


@lru_cache(maxsize=256)
def _ties(texts: tuple[str, ...], stem: str) -> Ties:
    barriers = frozenset(index for index, text in enumerate(texts) if _BY_PLACE.search(text))
    by_place = barriers | {index for index, text in enumerate(texts) if _THE_REST.fullmatch(text)}
    fixed = set(by_place)
    mentions: dict[int, tuple[Mention, ...]] = {}
    for index, text in enumerate(texts):
        for labels, sure in _label_lists(text):
            names = [label[0] for label in labels]
            targets = [_index_of(name) for name in names]
            if index in targets or max(targets) >= len(texts) or _are_options(names, texts):
                if sure:
                    # These letters name things, such as blood groups, and so do the others.
                    return Ties(by_place, barriers, {})
                continue
            in_stem = _are_in(stem, names)
            if in_stem and not sure:
                continue
            fixed.add(index)
            if sure and not in_stem:
                found = map(Mention, (label.start() for label in labels), targets)
                mentions[index] = (*mentions.get(index, ()), *found)
            else:
                # Left in place and as typed, it is right whichever way it was meant.
                fixed.update(targets)
    return Ties(frozenset(fixed), barriers, mentions)


def _index_of(label: str) -> int:
    return int(label) - 1 if label.isdigit() else ord(label.upper()) - ord("A")


def _are_options(names: list[str], texts: tuple[str, ...]) -> bool:
    bare = {text.lower().replace("only", "").strip(" .()") for text in texts}
    return any(name.isalpha() and name.lower() in bare for name in names)


def _are_in(stem: str, names: list[str]) -> bool:
    """Whether the question, or its picture, may have points or statements of these names."""
    # The article proves nothing.
    telling = {name for name in names if name not in "Aa"} or set(names)
    return telling <= set(_ONE_LABEL.findall(stem)) or "<image " in stem
