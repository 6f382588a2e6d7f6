"""The labels that stand before the options."""

import string
from itertools import pairwise

from quizharness.errors import InputError

LABEL_SETS = {
    "letters": string.ascii_uppercase,
    "lowercase": string.ascii_lowercase,
    "llmquiz": "MNPQRSTUVW",
    # 10 would begin with the token for 1.
    "digits": "123456789",
}


def parse_labels(given: str) -> tuple[str, ...]:
    """A set's name, labels with commas between them, or capitals and digits in a row."""
    if given in LABEL_SETS:
        return tuple(LABEL_SETS[given])
    if "," not in given and given != given.upper():
        raise InputError(
            f"No label set is named {given!r}. Use {', '.join(LABEL_SETS)}, or list your own "
            "with commas, as in w,x,y,z."
        )
    labels = tuple(each.strip() for each in given.split(",")) if "," in given else tuple(given)
    if len(labels) < 2 or not all(label and label.split() == [label] for label in labels):
        raise InputError(f"Labels {given!r}: give two or more, none empty and none with a space.")
    for label, following in pairwise(sorted(labels)):
        if following.startswith(label):
            raise InputError(
                f"Labels {given!r}: {label!r} and {following!r} begin alike, so the first token "
                "of an answer cannot tell them apart. Choose others."
            )
    return labels
