"""Keeping a control token in someone's text from ending a turn or starting one."""

import re
from collections.abc import Iterable

ZERO_WIDTH_SPACE = "\u200b"

# Each is what follows a token's first character.
_USUAL = {
    "<": [
        r"[|｜][^<>|｜\s]{1,64}[|｜]?>",
        r"[a-z_]{1,32}\|>",
        r"(?:start|end)_of_(?:turn|image|utterance)>",
        r"</?SYS>>",
    ],
    "[": [r"/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_CALLS|TOOL_RESULTS)\]", r"gMASK\]"],
}
# These also occur in HTML and in prose, so they count only while the model's own are unknown.
_POSSIBLE = ("<s>", "</s>", "<bos>", "<eos>", "<think>", "</think>")


class Defuser:
    """Breaks each token with a zero-width space: it reads the same, and tokenizes as text."""

    def __init__(self, reported: Iterable[str], others: Iterable[str] = ()) -> None:
        tokens = {*(tuple(reported) or _POSSIBLE), *others}
        tails = {head: list(each) for head, each in _USUAL.items()}
        usual = _compile(tails)
        for token in sorted({token.strip() for token in tokens}):
            # Some vocabularies list runs of spaces or plain words among their added tokens.
            if len(token) > 1 and not token.isalnum() and not usual.match(token):
                tails.setdefault(token[0], []).append(re.escape(token[1:]))
        self._heads = tuple(tails)
        self._pattern = _compile(tails)

    def __call__(self, text: str) -> str:
        for head in self._heads:
            if head in text:
                return self._pattern.sub(rf"\g<0>{ZERO_WIDTH_SPACE}", text)
        return text


def _compile(tails: dict[str, list[str]]) -> re.Pattern[str]:
    # Looking ahead consumes one character only, so that tokens that overlap are all found.
    return re.compile("|".join(f"{re.escape(h)}(?={'|'.join(t)})" for h, t in tails.items()))
