"""Generated tokens to text, a token at a time, cut at the first stop string."""

from collections.abc import Sequence

from quizharness_server.vocabulary import Utf8Decoder, Vocabulary


class TextStream:
    """Holds back half a character, and whatever may yet turn out to begin a stop string."""

    def __init__(self, vocabulary: Vocabulary, stops: Sequence[str], skip_special: bool) -> None:
        self._vocabulary = vocabulary
        self._stops = stops
        self._skip_special = skip_special
        self._decoder = Utf8Decoder("replace")
        self._held = ""
        self.decoded_characters = 0
        self.stopped = False

    def add(self, token_id: int) -> str:
        """The text that is now certain."""
        if self._is_hidden(token_id):
            return ""
        text = self._cut(self._decoder.decode(self._vocabulary.bytes[token_id]))
        if self.stopped:
            return text
        certain = min((_unfinished_start(text, stop) for stop in self._stops), default=len(text))
        self._held = text[certain:]
        return text[:certain]

    def finish(self) -> str:
        """The rest, once no token will follow."""
        return "" if self.stopped else self._cut(self._decoder.decode(b"", final=True))

    def _is_hidden(self, token_id: int) -> bool:
        if not self._skip_special or token_id not in self._vocabulary.special_ids:
            return False
        label = self._vocabulary.label(token_id)
        return not any(label in stop for stop in self._stops)

    def _cut(self, new: str) -> str:
        self.decoded_characters += len(new)
        text, self._held = self._held + new, ""
        found = [start for stop in self._stops if (start := text.find(stop)) >= 0]
        self.stopped = bool(found)
        return text[: min(found)] if found else text


def _unfinished_start(text: str, stop: str) -> int:
    """Where the longest end of `text` that begins `stop` starts; else the end of `text`."""
    start = text.find(stop[0], max(0, len(text) - len(stop) + 1))
    while start >= 0 and not stop.startswith(text[start:]):
        start = text.find(stop[0], start + 1)
    return len(text) if start < 0 else start
