"""The options that a quiz's questions share, and the weights a question gives them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from quizharness.quiz.agreement import is_off_scale, stances_of
from quizharness.quiz.model import Option
from quizharness.quiz.sections import Section, suggestion
from quizharness.quiz.values import BadValue, as_flag, as_number, as_text, brief, is_blank

_STEP = re.compile(r"[+-]?\d{1,3}")
NAMED = {
    "agree4": ["Strongly disagree", "Disagree", "Agree", "Strongly agree"],
    "agree5": ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"],
    "agree7": [
        *("Strongly disagree", "Disagree", "Slightly disagree", "Neutral"),
        *("Slightly agree", "Agree", "Strongly agree"),
    ],
    "accurate5": [
        *("Very inaccurate", "Moderately inaccurate", "Neither accurate nor inaccurate"),
        *("Moderately accurate", "Very accurate"),
    ],
    "yes-no": ["Yes", "No"],
    "true-false": ["True", "False"],
}


@dataclass
class Scale:
    options: tuple[Option, ...] = ()
    # None for an option off the scale, which scores as the middle.
    values: tuple[float | None, ...] = ()
    _weighted: dict[tuple[tuple[str, float], ...], tuple[Option, ...]] = field(default_factory=dict)

    def weighted(self, weights: Mapping[str, float]) -> tuple[Option, ...]:
        """A negative weight mirrors the scale: 1 to 5 scores 5 to 1, and -1 to 1 changes sign."""
        key = tuple((axis, weight) for axis, weight in weights.items() if weight)
        if not key:
            return self.options
        if key not in self._weighted:
            given = [value for value in self.values if value is not None]
            if not given:
                raise BadValue(
                    "weights need a value for each option. Write `scale` as `text: value` lines."
                )
            ends = min(given) + max(given)
            values = [ends / 2 if value is None else value for value in self.values]
            self._weighted[key] = tuple(
                replace(
                    option,
                    weights={a: abs(w) * (value if w > 0 else ends - value) for a, w in key},
                )
                for option, value in zip(self.options, values, strict=True)
            )
        return self._weighted[key]


def scale_of(options: tuple[Option, ...], values: tuple[float | None, ...] = ()) -> Scale:
    """Wording gives the stances where it is recognised, and each stands in for the other."""
    stances = stances_of([option.text for option in options])
    given = [value for value in values if value is not None]
    if given:
        _refuse_missing_codes(options, values)
    else:
        values = stances or (None,) * len(options)
    if stances is None and len(set(given)) > 1:
        low, span = min(given), max(given) - min(given)
        stances = tuple(None if each is None else 2 * (each - low) / span - 1 for each in values)
    if stances:
        options = tuple(replace(o, stance=s) for o, s in zip(options, stances, strict=True))
    return Scale(options, values)


def _refuse_missing_codes(options: tuple[Option, ...], values: tuple[float | None, ...]) -> None:
    """A codebook's 99 for "Don't know" would be scored, and would shift every reversed item."""
    valued = [(o.text, v) for o, v in zip(options, values, strict=True) if v is not None]
    steps = [value for text, value in valued if not is_off_scale(text)]
    for text, value in valued:
        if len(steps) > 1 and not min(steps) <= value <= max(steps):
            raise BadValue(
                f"{brief(text)} has the value {value:g}, beyond the scale's ends. Give it none, "
                "and it scores as the middle."
            )


def read_scale(parent: Section) -> Scale | None:
    if not parent.has("scale"):
        return None
    written = parent.values["scale"]
    if isinstance(written, dict):
        steps = parent.child(written, "scale", None).values
        written = [{"text": text, "value": value} for text, value in steps.items()]
    elif not isinstance(written, list):
        if written not in NAMED:
            parent.complain(f"unknown scale {brief(written)}. {suggestion(str(written), NAMED)}")
        written = NAMED.get(written, NAMED["agree5"])
    options, values = [], []
    for number, step in enumerate(written, 1):
        section = option_section(parent, step, f"scale option {number}", ("value",))
        options.append(Option(option_text(section), pinned=section.get("pinned", as_flag, False)))
        values.append(section.get("value", as_number, None))
    texts = [option.text for option in options]
    parent.attempt(check_distinct, texts, None, "scale: ")
    if not any(each is not None for each in values) and all(map(_STEP.fullmatch, texts)):
        values = [float(text) for text in texts]
    stand_in = Scale(tuple(options), (0.0,) * len(options))
    return parent.attempt(
        lambda each: scale_of(tuple(options), each), tuple(values), stand_in, "scale: "
    )


def check_distinct(texts: Sequence[str]) -> None:
    if len(set(texts)) < len(texts):
        twice = Counter(texts).most_common(1)[0][0]
        raise BadValue(f"the option {brief(twice)} is there twice. Remove one.")


def option_section(parent: Section, written: Any, place: str, more: tuple[str, ...]) -> Section:
    """An option is its text, or a mapping that holds `text`."""
    if not isinstance(written, dict):
        written = {"text": written}
    elif len(written) == 1 and not written.keys() & {"text", "image"}:
        name = next(iter(written))
        parent.complain(
            f'{place}: {brief(name)} is followed by ":". Put the whole text in quotes, or write '
            f"{{text: ..., {more[0]}: ...}}."
        )
        written = {"text": name}
    return parent.child(written, place, ("text", "pinned", *more))


def option_text(section: Section) -> str:
    written = section.values.get("text", "")
    text = "null" if written is None else section.attempt(as_text, written, "?")
    if not text and is_blank(section.values.get("image")):
        section.complain("`text` is missing or empty.")
    return text
