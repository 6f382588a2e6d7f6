"""Templates, prompts and checks as text for a terminal."""

import re
from collections.abc import Iterable, Mapping, Sequence

from quizharness.prompts.catalogue import Catalogue
from quizharness.prompts.check import Comparison
from quizharness.prompts.family import SERVER
from quizharness.prompts.labels import LABEL_SETS
from quizharness.prompts.sources import Source

BOUNDARY = "│"
LEGEND = "· space   ↵ newline   → tab   ⟦ ⟧ control token   ∎ end of the prompt"

_SIGNS = {" ": "·", "\n": "↵\n", "\t": "→"}


def visible(pieces: Sequence[str], control_tokens: Iterable[str]) -> str:
    """Shows what matters to a model and is hard to see.

    `pieces` are the prompt's tokens, or its whole text where there is no tokenizer.
    """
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


def catalogue_text(catalogue: Catalogue) -> str:
    def rows(sources: Mapping[str, Source], own: Mapping[str, Source]) -> list[str]:
        return [
            f"  {source.name:<16} {source.fields.get('description', '')}".rstrip()
            + (f"  ({source.path})" if key in own else "")
            for key, source in sorted(sources.items())
        ]

    return "\n".join(
        [
            "Families (--template):",
            f"  {SERVER:<16} The model's own, as its server reports it",
            *rows(catalogue.families, catalogue.own_families),
            "\nLayouts (--layout):",
            *rows(catalogue.layouts, catalogue.own_layouts),
            "\nLabels (--labels), or your own, as in W,X,Y,Z:",
            *(f"  {name:<16} {' '.join(labels)}" for name, labels in LABEL_SETS.items()),
        ]
    )


def comparisons_text(template: str, model: str, comparisons: Sequence[Comparison]) -> str:
    lines = [f"{'same' if each.same else 'DIFFERS':<8} {each.conversation}" for each in comparisons]
    different = next((each for each in comparisons if not each.same), None)
    if different is None:
        return "\n".join([*lines, f"\n{template} writes what {model}'s own template does."])
    verdict = f"\n{template} first differs from {model}'s own template "
    return "\n".join([*lines, verdict + different.first_difference()])
