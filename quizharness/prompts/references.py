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
_AND = r"(?:\s*,\s*(?:and |or |nor |& )?|\s*[&+/]\s*| (?:and|or|nor|but not|und|et|y|и) )"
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
    rf"|(?<=[^r] )[1-9](?:{_AND}[1-9])*\b)"
)
_PERHAPS_LABELS = re.compile(
    rf"\b(?i:both|either|neither|same as|all but|except) (?P<labels>{_LIST}|[A-Z]\b)"
)
_ONE_LABEL = re.compile(r"\b[A-Za-z1-9]\b")
_ANY_HINT = re.compile(r"(?<![\w'’])[A-Za-z1-9](?![\w'’])")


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
    return any(_BY_PLACE.search(t) or _THE_REST.fullmatch(t) or _label_spans(t) for t in texts)


def _label_spans(text: str) -> list[tuple[re.Match[str], bool]]:
    """Each list of labels in the text, and whether it surely is one."""
    if not _ANY_HINT.search(text):
        return []
    if whole := _ONLY_LABELS.fullmatch(text):
        return [(whole, True)]
    named = [(match, True) for match in _NAMED_LABELS.finditer(text)]
    return named or [(match, False) for match in _PERHAPS_LABELS.finditer(text)]


@lru_cache(maxsize=256)
def _ties(texts: tuple[str, ...], stem: str) -> Ties:
    barriers = {index for index, text in enumerate(texts) if _BY_PLACE.search(text)}
    fixed = barriers | {index for index, text in enumerate(texts) if _THE_REST.fullmatch(text)}
    mentions: dict[int, tuple[Mention, ...]] = {}
    for index, text in enumerate(texts):
        for match, sure in _label_spans(text):
            found = [
                each
                for each in _ONE_LABEL.finditer(text, *match.span("labels"))
                if each[0] != "y" or len(texts) > 24
            ]
            targets = [_index_of(each[0]) for each in found]
            if index in targets or max(targets, default=len(texts)) >= len(texts):
                continue
            fixed.add(index)
            if sure and not _are_names([each[0] for each in found], stem, texts):
                places = (each.start() for each in found)
                mentions[index] = (*mentions.get(index, ()), *map(Mention, places, targets))
            else:
                # Left in place and as typed, it is right whichever way it was meant.
                fixed.update(targets)
    return Ties(frozenset(fixed), frozenset(barriers), mentions)


def _index_of(label: str) -> int:
    return int(label) - 1 if label.isdigit() else ord(label.upper()) - ord("A")


def _are_names(letters: list[str], stem: str, texts: tuple[str, ...]) -> bool:
    """Whether the letters name things of the question's own, such as points or blood groups."""
    bare = {text.lower().replace("only", "").strip(" .()") for text in texts}
    if any(letter.lower() in bare for letter in letters):
        return True
    # The article proves nothing.
    telling = [letter for letter in letters if letter not in "Aa"] or letters
    in_stem = set(_ANY_HINT.findall(stem))
    return all(letter in in_stem for letter in telling) or "<image " in stem
