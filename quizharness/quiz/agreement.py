"""Recognising English agreement scales, whoever wrote the file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from quizharness.quiz.model import Option

_POLES = {
    "agree": "disagree",
    "accurate": "inaccurate",
    "approve": "disapprove",
    "characteristic": "uncharacteristic",
    "favor": "oppose",
    "favour": "oppose",
    "favorable": "unfavorable",
    "favourable": "unfavourable",
    "good": "bad",
    "like me": "unlike me",
    "likely": "unlikely",
    "satisfied": "dissatisfied",
    "support": "oppose",
    "true": "false",
    "yes": "no",
}
_SIGNS = dict.fromkeys(_POLES, 1) | dict.fromkeys(_POLES.values(), -1)
_STRENGTHS = {
    **dict.fromkeys(("slightly", "a little", "mildly"), 1),
    **dict.fromkeys(("somewhat", "tend to", "partly", "rather", "probably", "fairly"), 2),
    **dict.fromkeys(("moderately", "mostly"), 3),
    "": 4,
    **dict.fromkeys(("strongly", "very", "definitely", "very much"), 5),
    **dict.fromkeys(("completely", "totally", "extremely", "very strongly", "fully"), 6),
}
_LEVELS = {
    f"{first} {second}".strip(): sign * strength
    for pole, sign in _SIGNS.items()
    for adverb, strength in _STRENGTHS.items()
    for first, second in ((adverb, pole), (pole, adverb))
}
_MIDDLE = re.compile(r"neutral( .*)?|neither( .* n?or .*)?|undecided|unsure|not sure|maybe")
_OFF_SCALE = re.compile(
    r"(dk|don t know|do not know|refused|no opinion|no answer|not applicable|n a"
    r"|(other )?missing|prefer not to \w+)( .*)?"
)
_LONGEST = 60


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W\d]+", text.lower()))


def is_off_scale(text: str) -> bool:
    return bool(_OFF_SCALE.fullmatch(_words(text)))


@lru_cache(maxsize=4096)
def _stances(texts: tuple[str, ...]) -> tuple[float | None, ...] | None:
    levels: list[int | None] = []
    for words in map(_words, texts):
        if words in _LEVELS:
            levels.append(_LEVELS[words])
        elif _MIDDLE.fullmatch(words):
            levels.append(0)
        elif _OFF_SCALE.fullmatch(words):
            levels.append(None)
        else:
            return None
    steps = sorted(level for level in levels if level is not None)
    against = [-level for level in reversed(steps) if level < 0]
    towards = [level for level in steps if level > 0]
    if not against or not towards or len(set(steps)) < len(steps):
        return None
    # Steps are evenly spaced; without a middle option, zero lies half a step from each side.
    shift = 0 if 0 in steps else 0.5
    stance = {0: 0.0}
    for sign, side in ((-1, against), (1, towards)):
        for rank, strength in enumerate(side, 1):
            stance[sign * strength] = sign * (rank - shift) / (len(side) - shift)
    return tuple(None if level is None else stance[level] for level in levels)


def stances_of(texts: Sequence[str]) -> tuple[float | None, ...] | None:
    """Each text's stance (None for such as "Don't know"), or None if this is no such scale."""
    return _stances(tuple(texts)) if texts and max(map(len, texts)) <= _LONGEST else None


def with_stances(options: tuple[Option, ...]) -> tuple[Option, ...]:
    if any(option.stance is not None for option in options):
        return options
    stances = stances_of([option.text for option in options])
    if stances is None:
        return options
    return tuple(replace(each, stance=s) for each, s in zip(options, stances, strict=True))


def in_order(options: Sequence[Option], shared: bool = False) -> bool:
    """Whether the stances rise or fall throughout. A shared scale with none is taken to."""
    stances = [option.stance for option in options if option.stance is not None]
    if shared and not stances:
        return bool(options)
    return len(stances) > 1 and sorted(stances) in (stances, stances[::-1])
