"""The general reader: a table's rows become questions."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from quizharness.errors import InputError
from quizharness.quiz.agreement import in_order, with_stances
from quizharness.quiz.axes import check_declared
from quizharness.quiz.choices import find_choices
from quizharness.quiz.doubts import doubts
from quizharness.quiz.fields import Fields, find_fields
from quizharness.quiz.images import ImageLoader
from quizharness.quiz.keys import Keys, disputed, find_keys
from quizharness.quiz.model import Option, Question
from quizharness.quiz.names import IMAGE_COLUMN, NAMES, plain
from quizharness.quiz.native import check_option_count
from quizharness.quiz.option_shapes import Choices
from quizharness.quiz.optionless import numeric_answer, style_without_options, truth_of
from quizharness.quiz.packed import unprinted
from quizharness.quiz.recipe import ANSWER_STYLES, Recipe
from quizharness.quiz.scales import Scale, scale_of
from quizharness.quiz.shares import EVERYONE, read_shares
from quizharness.quiz.table import Table
from quizharness.quiz.values import BadValue, as_text, as_texts, brief, flag_of, is_blank, listing
from quizharness.quiz.weights import REVERSAL_MARK, find_weights

_YES_NO = (Option("Yes"), Option("No"))
_TRUE_FALSE = (Option("True"), Option("False"))
_OPEN = re.compile(r"open|free|short|numeric|number", re.IGNORECASE)


@dataclass
class TableReader:
    table: Table
    recipe: Recipe
    images: ImageLoader
    # For rows that name no subject, and the axis of a file of trait-matching answers.
    subject: str
    trait: str
    fields: Fields = field(init=False)
    answer_as: str = ""
    shape: str = ""
    # Places of the rows that are not asked, by the reason.
    left_out: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.table.rows:
            raise self.table.error("has no rows.")
        self.fields = find_fields(self.table, self.recipe)

    def read(self) -> list[Question]:
        table, fields = self.table, self.fields
        if "text" not in fields:
            headless = ", or write `header: none` if those are no names" * table.from_cells
            raise table.error(
                f"cannot tell which of {listing(table.names, 30)} is the question. Name it with "
                f"`fields: {{text: ...}}`{headless}."
            )
        if found_doubts := [f"{table.place}: {each}" for each in doubts(fields, self.recipe)]:
            raise InputError(*found_doubts)
        found = find_choices(fields, self.recipe)
        self.shape = found.shape.strip()
        answers = fields.column("matching" if "matching" in fields else "answer")
        self.answer_as, keys = find_keys(table, answers, found.choices, self.recipe)
        if not any(row.texts for row in found.choices):
            self.answer_as = style_without_options(fields, answers, self.recipe)
        self.keyed = any(keys) or "answer" in fields or "matching" in fields
        self.note_disputes(found.choices, keys)
        weights = find_weights(fields, self.recipe, found.texts)
        if any(weights):
            found.texts = [REVERSAL_MARK.sub("", text) for text in found.texts]
        elif not self.keyed:
            weights = [{self.trait: 1.0} if row.points else {} for row in found.choices]
        self.statements = all(text.endswith(".") for text in found.texts)
        self.completion = self.recipe.completion
        if self.completion is None:
            self.completion = "endings" in map(plain, fields.names("options"))
        bodies = table.each(
            self.body,
            *(found.choices, keys, answers, weights, fields.column("kind")),
            default=None,
        )
        questions = table.each(
            self.question,
            *(self.ids(), found.texts, bodies, fields.cells("context"), fields.column("subject")),
            *(fields.cells("tags"), fields.column("solution"), fields.cells("shares")),
            *(fields.column("group"), fields.cells("images")),
            default=None,
        )
        return self.sound(questions)

    def note_disputes(self, rows: list[Choices], keys: list[Keys]) -> None:
        table = self.table
        for name in self.fields.unused() if self.answer_as else ():
            if plain(name) in NAMES["answer"] and (found := disputed(table, name, rows, keys)):
                table.notes.append(
                    f"{brief(name)} gives another right answer on {len(found)} {table.unit}(s), "
                    f"first on {table.unit} {table.numbers[found[0]]}. `fields: {{answer: ...}}` "
                    "chooses."
                )

    def ids(self) -> list[str]:
        numbers = [str(number) for number in range(1, len(self.table.rows) + 1)]
        if "id" not in self.fields:
            return numbers
        given = self.table.each(as_text, self.fields.column("id"), default="")
        ids = [each or f"row-{number}" for each, number in zip(given, numbers, strict=True)]
        if len(set(ids)) < len(ids):
            name = self.fields.names("id")[0]
            if plain(name) in ("idx", "ind") and "id" not in self.recipe.fields:
                self.fields.used.remove(self.fields.roles.pop("id")[0])
                return numbers
            first: dict[str, int] = {}
            for index, each in enumerate(ids):
                if first.setdefault(each, index) != index:
                    self.table.faults[index] = (
                        f"{self.table.unit} {self.table.numbers[first[each]]} has the id "
                        f"{brief(each)} too. Rename one, or drop ids with `fields: {{id: }}`."
                    )
        return ids

    def body(
        self, row: Choices, keys: Keys, answer: Any, weights: dict[str, float], kind: Any
    ) -> "_Body | None":
        """What is offered and what is right. None for an open question that cannot be marked."""
        if not row.texts:
            return self.body_without_options(answer, bool(_OPEN.match(as_text(kind))))
        check_option_count(len(row.texts))
        if not keys and not weights and not any(row.weights) and self.keyed:
            raise BadValue("its answer is empty. Fill it in, or remove the row.")
        if any(not row.texts[key] for key in keys):
            raise BadValue("its right option is empty. Check the answer and the columns.")
        if "matching" in self.fields:
            marks = [{self.trait: float(index in keys)} for index in range(len(row.texts))]
            row, keys = replace(row, weights=marks), ()
        if self.recipe.axes:
            for each in (weights, *row.weights):
                check_declared(each, self.recipe.axes)
        scale = self.recipe.scale
        if scale and list(row.texts) == [option.text for option in scale.options]:
            options = scale.weighted(weights)
        elif row.weights:
            options = tuple(map(Option, row.texts, row.weights))
        elif row.points and weights:
            options = Scale(tuple(map(Option, row.texts)), row.points).weighted(weights)
        elif any(weights.values()):
            options = scale_of(tuple(map(Option, row.texts)), row.values).weighted(weights)
        else:
            options = tuple(map(Option, row.texts))
        return _Body(options if keys else with_stances(options), keys)

    def body_without_options(self, answer: Any, is_open: bool) -> "_Body | None":
        truth = None if is_open else flag_of(answer)
        if self.answer_as == "boolean":
            truth = truth_of(answer)
        if truth is not None and self.answer_as != "number":
            return _Body(_TRUE_FALSE if self.statements else _YES_NO, (0 if truth else 1,))
        if self.answer_as == "boolean":
            raise BadValue(f"its answer {brief(as_text(answer))} is neither true nor false.")
        if self.answer_as != "number" and not is_open:
            raise BadValue("it has no options. Fill them in, or remove the row.")
        try:
            return _Body((), (), *numeric_answer(answer, self.recipe.decimal))
        except BadValue:
            if is_open:
                return None
            raise

    def question(
        self,
        question_id: str,
        text: str,
        body: "_Body | None",
        context: tuple[Any, ...],
        subject: Any,
        tags: tuple[Any, ...],
        solution: Any,
        shares: tuple[Any, ...],
        group: Any,
        images: tuple[Any, ...],
    ) -> Question | None:
        if body is None:
            return None
        sources = self.image_sources(images) if images else {}
        if not text and not sources:
            raise BadValue("its question is empty. Fill it in, or remove the row.")
        ordered = self.recipe.ordered
        if ordered is None:
            shared = self.recipe.scale is not None and "options" not in self.fields
            ordered = not body.keys and in_order(body.options, shared)
        question = Question(
            id=question_id,
            text=text,
            options=body.options,
            context="\n\n".join(_parts(context)) if context else "",
            keys=body.keys,
            number=body.number,
            solution=body.working or as_text(solution),
            subject=as_text(subject) or self.subject,
            tags=_tags(tags) if tags else (),
            ordered=ordered,
            completion=bool(self.completion),
            human_shares=self.shares(shares, group, body.options) if shares else {},
        )
        return self.images.attach(question, sources)

    def shares(
        self, cells: tuple[Any, ...], group: Any, options: tuple[Option, ...]
    ) -> Mapping[str, tuple[float, ...]]:
        if all(map(is_blank, cells)):
            return {}
        texts = [option.text for option in options]
        by_name = dict(zip(map(plain, self.fields.names("shares")), cells, strict=True))
        if len(cells) == 1:
            value = unprinted(cells[0])
            if isinstance(value, str):
                value = re.split(r"[|;]|, ", value)
        elif sorted(by_name) == sorted(map(plain, texts)):
            value = [by_name[plain(text)] for text in texts]
        else:
            spare = all(map(is_blank, cells[len(options) :]))
            value = list(cells[: len(options) if spare else None])
        return read_shares(value, texts, as_text(group) or EVERYONE, self.recipe.decimal)

    def image_sources(self, cells: tuple[Any, ...]) -> dict[int, Any]:
        sources: dict[int, Any] = {}
        for name, cell in zip(self.fields.names("images"), map(unprinted, cells), strict=True):
            match = IMAGE_COLUMN.fullmatch(plain(name))
            for source in cell if isinstance(cell, list) else [cell]:
                if not is_blank(source):
                    mark = int(match[1]) if match and match[1] else 1
                    sources[max(sources) + 1 if mark in sources else mark] = source
        return sources

    def sound(self, questions: list[Question | None]) -> list[Question]:
        """The questions of the rows without a fault. The others stop the run or are listed."""
        table = self.table
        faults = [f"{table.where(index)}: {why}" for index, why in sorted(table.faults.items())]
        kept = [q for index, q in enumerate(questions) if q and index not in table.faults]
        if faults and not (self.recipe.skip_bad_rows and kept):
            raise InputError(*faults)
        open_ended = [i for i, q in enumerate(questions) if not q and i not in table.faults]
        self.left_out = {
            "by `skip_bad_rows`": [table.where(index) for index in sorted(table.faults)],
            "because an open answer that is no number cannot be marked": [
                table.where(index) for index in open_ended
            ],
        }
        return kept

    def notes(self) -> list[str]:
        """How the table was understood."""
        roles = []
        for role, names in self.fields.roles.items():
            how = ANSWER_STYLES.get(self.answer_as) if role == "answer" else None
            if names:
                roles.append(f"{role} from {listing(names, 5)}" + (f" ({how})" if how else ""))
        notes = [*self.table.notes, f"Took {'; '.join(roles)}.", self.shape]
        if unused := self.fields.unused():
            notes.append(f"Fields not used: {listing(unused, 8)}.")
        return [note for note in notes if note]


@dataclass(slots=True)
class _Body:
    options: tuple[Option, ...]
    keys: Keys
    number: str | None = None
    working: str = ""


def _parts(cells: tuple[Any, ...]) -> list[str]:
    return [text for cell in cells if not is_blank(cell) for text in as_texts(cell) if text]


def _tags(cells: tuple[Any, ...]) -> tuple[str, ...]:
    parts = _parts(tuple(map(unprinted, cells)))
    return tuple(tag.strip() for part in parts for tag in re.split("[,;|]", part) if tag.strip())
