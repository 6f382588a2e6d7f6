"""Writing to a terminal so that users' and models' text stays text."""

import json
import re
import sys

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spell out the characters that could move the cursor, recolour or reorder the screen."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def show(text: str) -> None:
    """Print a result."""
    print(printable(text))


def warn(text: str) -> None:
    """Print progress, a notice or an error."""
    print(printable(text), file=sys.stderr)


def show_json(value: object) -> None:
    print(json.dumps(value, default=str))
