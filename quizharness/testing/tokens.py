"""The fake model's tokenizer: a word, a digit or a sign is a token, with the space before it."""

import re
from collections.abc import Iterable

EOS = "<|im_end|>"
CONTROL = re.compile(r"<\|[\w:]+\|>|</?s>")
_TOKEN = re.compile(rf"{CONTROL.pattern}|</?think>| ?(?:[^\W\d_]+|\*\*|[^\s<])|.", re.DOTALL)


def split(text: str) -> list[str]:
    return _TOKEN.findall(text)


class Vocabulary:
    """Gives each token an id on first sight."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = {}
        self._tokens: list[str] = []
        self.ids(["<unk>", "<s>", EOS, "<|im_start|>"])

    def id(self, token: str) -> int:
        if token not in self._ids:
            self._ids[token] = len(self._tokens)
            self._tokens.append(token)
        return self._ids[token]

    def ids(self, tokens: Iterable[str]) -> list[int]:
        return [self.id(token) for token in tokens]

    def tokens(self, ids: Iterable[int]) -> list[str]:
        return [self._tokens[each if 0 <= each < len(self._tokens) else 0] for each in ids]
