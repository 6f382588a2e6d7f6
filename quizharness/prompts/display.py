"""A prompt with everything that matters to a model, and is hard to see, made visible."""

import re
from collections.abc import Iterable, Sequence

BOUNDARY = "│"
LEGEND = "· space   ↵ newline   → tab   ⟦ ⟧ control token   ∎ end of the prompt"

_SIGNS = {" ": "·", "\n": "↵\n", "\t": "→"}


def visible(pieces: Sequence[str], control_tokens: Iterable[str]) -> str:
    """`pieces` are the prompt's tokens, or its whole text where there is no tokenizer."""
    longest_first = sorted(filter(None, control_tokens), key=len, reverse=True)
    control = re.compile(f"({'|'.join(map(re.escape, longest_first)) or '(?!)'})")
    shown = [
        "".join(
            f"⟦{part}⟧" if place % 2 else _spelled(part)
            for place, part in enumerate(control.split(piece))
        )
        for piece in pieces
    ]
    return BOUNDARY.join(shown) + "∎"


def _spelled(text: str) -> str:
    return "".join(
        _SIGNS.get(each) or (each if each.isprintable() else ascii(each)[1:-1]) for each in text
    )
