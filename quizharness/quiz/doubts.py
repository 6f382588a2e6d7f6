"""Signs that a table was misunderstood. Each stops the run and names the setting that decides."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from quizharness.quiz.fields import Fields
from quizharness.quiz.names import ITEM_CODE, NAMES, OPTION_COLUMN, plain, unannotated
from quizharness.quiz.recipe import Recipe
from quizharness.quiz.values import brief, is_blank, listing

_SAMPLE = 200
_DIRECTION_NAME = re.compile(r"rev($|ers)|.*reverse|recode|inver[st]|keyed|keying|umgepolt")
_IMAGE_FILE = re.compile(r"[^:\n]+\.(png|jpe?g|gif|webp|bmp|tiff?)", re.IGNORECASE)
_AGAINST = re.compile(r"r|rev(ersed?)?|minus|neg(ative)?|[-−–][\d.,]*")


def doubts(fields: Fields, recipe: Recipe) -> Iterator[str]:
    if "text" not in recipe.fields:
        yield from _wording_left_out(fields)
    if not recipe.fields.keys() & {"options", "wrong"}:
        yield from _option_left_out(fields)
    if "answer" not in recipe.fields:
        yield from _key_left_out(fields)
    if "images" not in fields.roles:
        yield from _images_left_out(fields)
    if "axis" in fields and not fields.roles.keys() & {"points", "sign", "reversed", "weights"}:
        yield from _direction_left_out(fields)


def _sample(fields: Fields, name: str) -> list[str]:
    values = fields.table.column(name)[:_SAMPLE]
    return ["" if is_blank(each) else str(each).strip() for each in values]


def _wording_left_out(fields: Fields) -> Iterator[str]:
    name = fields.names("text")[0]
    if not all(map(ITEM_CODE.fullmatch, _sample(fields, name))):
        return
    for other in fields.unused():
        if all(" " in each for each in _sample(fields, other)):
            yield (
                f"{brief(name)} holds codes, so {brief(other)} may be the question. Name it with "
                "`fields: {text: ...}`."
            )


def _option_left_out(fields: Fields) -> Iterator[str]:
    wrong = [plain(name)[:-1] for name in fields.names("wrong") if name[-1:].isdecimal()]
    for name in fields.unused() if wrong and "options" not in fields else ():
        if name[-1:].isdecimal() and get_close_matches(plain(name)[:-1], wrong, cutoff=0.8):
            yield (
                f"{brief(name)} looks like a wrong answer. Rename it, or list those columns with "
                "`fields: {wrong: [...]}`."
            )
    columns = fields.names("options")
    last = OPTION_COLUMN.fullmatch(unannotated(columns[-1])) if len(columns) > 1 else None
    if not last or not last[1]:
        return
    label = str(int(last[2]) + 1) if last[2].isdecimal() else chr(ord(last[2]) + 1)
    for name in fields.unused():
        words = re.findall(r"[^\W\d_]+|\d+", name.casefold())
        spelt = plain(name).removesuffix(label)
        if words == [label] or (spelt != plain(name) and get_close_matches(spelt, [last[1]])):
            yield (
                f"{brief(name)} looks like an option, but is not named like {brief(columns[-1])}. "
                "Rename it, or list the options' columns with `fields: {options: [...]}`."
            )


def _key_left_out(fields: Fields) -> Iterator[str]:
    if not fields.table.has_header and "answer" in fields:
        lettered = [
            name
            for name in (*fields.names("options"), *fields.names("answer"))
            if all(len(each) == 1 and "A" <= each <= "J" for each in _sample(fields, name))
        ]
        if len(lettered) == 1 and lettered[0] not in fields.names("answer"):
            yield (
                f"{brief(lettered[0])} looks like the key, which is usually last. Add a header, or "
                "name it with `fields: {answer: ...}`."
            )
    for name in fields.unused() if "options" in fields and not fields.is_scored() else ():
        if get_close_matches(plain(name), NAMES["answer"], cutoff=0.8):
            yield (
                f"{brief(name)} looks like the right answer. Say so with `fields: {{answer: ...}}`"
                ", or that there is none with `fields: {answer: }`."
            )


def _direction_left_out(fields: Fields) -> Iterator[str]:
    for name in fields.unused():
        values = [each.lower() for each in _sample(fields, name)]
        if _DIRECTION_NAME.match(plain(name)) or any(map(_AGAINST.fullmatch, values)):
            yield (
                f"{brief(name)} may say which items are reversed. Name it under `fields` as "
                "`reversed`, `sign` or `weights`, or say that none is with `fields: {reversed: }`."
            )


def _images_left_out(fields: Fields) -> Iterator[str]:
    for name in fields.unused():
        if any(map(_IMAGE_FILE.fullmatch, _sample(fields, name))):
            yield (
                f"{brief(name)} names images. Show them with `fields: {{images: ...}}`, or leave "
                "them out with `fields: {images: }`."
            )


def hidden_options(fields: Fields) -> str | None:
    """Why a table in which no options were found seems to have some after all."""
    unused = {name: _sample(fields, name) for name in fields.unused()}
    if not unused or "answer" not in fields:
        return None
    answers = _sample(fields, fields.names("answer")[0])
    rows = zip(answers, *unused.values(), strict=True)
    if answers not in unused.values() and all(answer in others for answer, *others in rows):
        return (
            f"each answer is also in one of {listing(unused, 6)}. If those are options, list them "
            "with `fields: {options: [...]}`."
        )
    shown = (name for role in ("text", "context", "images") for name in fields.names(role))
    asked = list(zip(*(_sample(fields, name) for name in shown), strict=True))
    if 2 * len(set(asked)) <= len(asked) and len(set(answers)) > 1:
        return (
            f"its questions repeat, and only {listing(unused, 6)} can tell the rows apart. Give "
            "each question one row, and name what is missing with `fields: {options: [...]}` or "
            "`fields: {text: ...}`."
        )
    return None
