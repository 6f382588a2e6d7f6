"""The exact bytes of every token, so that decoding and spelling are table look-ups."""

import codecs
import re
from collections.abc import Iterable
from typing import Any

_BYTE_TOKEN = re.compile(r"<0x([0-9A-Fa-f]{2})>")

Utf8Decoder = codecs.getincrementaldecoder("utf-8")


def _byte_level_alphabet() -> dict[int, int]:
    """Byte-level vocabularies write each unprintable byte as a character from U+0100 up."""
    printable = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
    hidden = (byte for byte in range(256) if byte not in printable)
    return dict(enumerate(hidden, start=0x100))


def _token_bytes(tokenizer: Any) -> dict[int, bytes]:
    ids: dict[str, int] = tokenizer.get_vocab()
    # Decoded alone, a SentencePiece token loses its space, so each is decoded after another.
    anchor = tokenizer.encode("a", add_special_tokens=False)[-1:]
    lead = len(tokenizer.decode(anchor))
    pairs = [[*anchor, token_id] for token_id in ids.values()]
    if tokenizer.is_fast:
        texts = tokenizer.backend_tokenizer.decode_batch(pairs, skip_special_tokens=False)
    else:
        texts = tokenizer.decode(pairs, clean_up_tokenization_spaces=False)
    alphabet = _byte_level_alphabet()
    is_byte_level = "<0x80>" not in ids and "Ġ" in ids

    def exact(piece: str, text: str) -> bytes:
        if "\ufffd" in text:  # Part of a character: only the piece's spelling tells which part.
            if is_byte_level:
                return piece.translate(alphabet).encode("latin-1", "replace")
            if byte := _BYTE_TOKEN.fullmatch(piece):
                return bytes.fromhex(byte[1])
        return text[lead:].encode()

    table = {ids[piece]: exact(piece, text) for piece, text in zip(ids, texts, strict=True)}
    added = tokenizer.added_tokens_decoder.items()
    return table | {i: token.content.encode() for i, token in added if token.special}


class Vocabulary:
    def __init__(self, tokenizer: Any, size: int) -> None:
        """`size` is the model's, which may have rows that no token uses, or lack some."""
        known = _token_bytes(tokenizer)
        self.size = size
        self.bytes = [known.get(token_id, b"") for token_id in range(size)]
        self.longest_token = max(map(len, self.bytes))
        added = tokenizer.added_tokens_decoder
        self.special_ids = frozenset(tokenizer.all_special_ids).union(
            token_id for token_id, token in added.items() if token.special
        )
        marks = {*tokenizer.all_special_tokens, *(token.content for token in added.values())}
        # Some vocabularies add runs of spaces or digits, which are ordinary text.
        self.control_tokens = sorted(mark for mark in marks if re.search(r"[^\s\d]", mark))
        self._spellings: dict[bytes, tuple[int, ...]] = {}
        for token_id, spelling in enumerate(self.bytes):
            if spelling:
                self._spellings[spelling] = (*self._spellings.get(spelling, ()), token_id)

    def spelling(self, text: str) -> tuple[int, ...]:
        """Every token that is exactly `text`, such as both `A` and `<0x41>`."""
        return self._spellings.get(text.encode(), ())

    def label(self, token_id: int) -> str:
        """A token's text; part of a character is written as OpenAI does, `bytes:\\xe2\\x80`."""
        spelling = self.bytes[token_id]
        try:
            return spelling.decode()
        except UnicodeDecodeError:
            return "bytes:" + "".join(f"\\x{byte:02x}" for byte in spelling)

    def pieces(self, token_ids: Iterable[int]) -> list[str]:
        """The text that each token adds; a split character goes to the token that ends it."""
        decoder = Utf8Decoder("replace")
        pieces = [decoder.decode(self.bytes[token_id]) for token_id in token_ids]
        if pieces:
            pieces[-1] += decoder.decode(b"", final=True)
        return pieces
