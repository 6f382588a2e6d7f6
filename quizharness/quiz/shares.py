"""How groups of people answered a question."""

from collections.abc import Sequence
from typing import Any

from quizharness.quiz.values import BadValue, as_list, as_mapping, as_number, as_text, brief

EVERYONE = "people"


def read_shares(
    value: Any, texts: Sequence[str], group: str = EVERYONE, decimal: str | None = None
) -> dict[str, tuple[float, ...]]:
    """From one distribution, or one a group; each a list, or a mapping from option texts."""
    by_group = isinstance(value, dict) and all(isinstance(v, list | dict) for v in value.values())
    shares = {}
    for name, written in (as_mapping(value) if by_group else {group: value}).items():
        if isinstance(written, dict):
            by_text = {as_text(text): share for text, share in as_mapping(written).items()}
            if unknown := [text for text in by_text if text not in texts]:
                raise BadValue(f"there is a share for {brief(unknown[0])}, which is no option.")
            written = [by_text.get(text, 0) for text in texts]
        counts = [_share(each, decimal) for each in as_list(written)]
        in_percent = {
            as_text(each).endswith("%") for each, n in zip(written, counts, strict=True) if n
        }
        if len(in_percent) > 1 and sum(counts) > 1.05:
            raise BadValue(f"{brief(name)} has shares with and without %. Write them one way.")
        if len(counts) != len(texts):
            raise BadValue(f"{brief(name)} has {len(counts)} shares for {len(texts)} options.")
        if any(count < 0 for count in counts):
            raise BadValue(f"{brief(name)} has a negative share.")
        # All zeros is how surveys write a group that was not asked.
        if total := sum(counts):
            shares[as_text(name)] = tuple(count / total for count in counts)
    return shares


def _share(value: Any, decimal: str | None) -> float:
    text = as_text(value)
    return as_number(text.removesuffix("%"), decimal) / (100 if text.endswith("%") else 1)
