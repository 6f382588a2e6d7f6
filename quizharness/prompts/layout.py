"""A layout: how a question is worded, and how its answer begins."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict

from quizharness.errors import InputError
from quizharness.prompts.labels import parse_labels
from quizharness.prompts.prompt import Order
from quizharness.prompts.references import option_texts
from quizharness.prompts.sandbox import Template
from quizharness.prompts.sources import Source
from quizharness.quiz.model import Question, Quiz


class Phrases(BaseModel):
    """Each is a line of Jinja that may use `label_word` and `choices`: see the default layout."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    instruction: str
    opening: str
    closing: str
    explanation_opening: str
    reasoning_opening: str
    number_instruction: str
    number_opening: str
    completion_instruction: str
    label_request: str
    number_request: str
    explanation_request: str


class LayoutHeader(Phrases):
    description: str = ""
    extends: str | None = None
    labels: str | list[str]
    reasoning: bool
    spread_keys: bool
    sum_spellings: bool


class Layout:
    def __init__(self, source: Source, labels: str | None = None) -> None:
        header, body = source.header(LayoutHeader), source.body
        self.name = source.name
        self.reasons = header.reasoning
        self.spreads_keys = header.spread_keys
        self.sums_spellings = header.sum_spellings
        own_labels = header.labels if isinstance(header.labels, str) else ",".join(header.labels)
        self.labels = parse_labels(labels or own_labels)
        self._template = Template(body.text, body.place, first_line=body.line)

        joined = "".join(self.labels)
        single = len(joined) == len(self.labels)
        letters = single and joined.isalpha()
        self._label_word = "number" if joined.isdigit() else "letter" if letters else "label"
        phrases = {name: self._render(self._phrase(source, name)) for name in Phrases.model_fields}
        # Most tokenizers keep a space apart from a digit or a rare letter, so that the next token
        # would be the space alone. After a bracket, the label itself comes next.
        latin = joined.isascii() and joined.isalpha()
        self._bracketed = not latin and follow(phrases["opening"], "1").endswith(" 1")
        if self._bracketed:
            phrases["opening"] = phrases["opening"].rstrip(" ") + " ("
            phrases["closing"] = ")" + phrases["closing"]
        self.phrases = Phrases(**phrases)
        self._marks = [f"({each})" if self._bracketed else f"{each}." for each in self.labels]
        instruction = self._phrase(source, "instruction")
        self._instructions = [
            self._render(instruction, self.labels[:count]) for count in range(len(self.labels) + 1)
        ]
        # Of the layout alone: runs that differ only in --labels share a wording.
        decisive = [body.text, header.model_dump(exclude={"description", "extends"})]
        self.sha256 = hashlib.sha256(json.dumps(decisive).encode()).hexdigest()

    def _phrase(self, source: Source, name: str) -> Template:
        place, line = source.place_of(name)
        # Jinja drops one newline from the end of a template.
        return Template(f"{source.fields[name]}\n", place, first_line=line)

    def _render(self, phrase: Template, labels: Sequence[str] = ()) -> str:
        choices = " or ".join(filter(None, [", ".join(labels[:-1]), *labels[-1:]]))
        return phrase.render({"label_word": self._label_word, "choices": choices})

    def labels_for(self, question: Question) -> tuple[str, ...]:
        if len(question.options) > len(self.labels):
            raise InputError(
                f"Question {question.id} has {len(question.options)} options, and there are only "
                f"{len(self.labels)} labels ({' '.join(self.labels)}). Use --labels letters."
            )
        return self.labels[: len(question.options)]

    def options_for(self, question: Question, order: Order) -> list[str]:
        return option_texts(question, order, self.labels_for(question))

    def word(
        self, quiz: Quiz, question: Question, texts: Sequence[str], *, first: bool, alone: bool
    ) -> str:
        """One question, with its options' `texts` in the order shown.

        It is `first` in the prompt, or follows an example. Unless it is `alone` there, the
        instruction lists no labels, since the others may have more options or fewer.
        """
        if quiz.instruction is not None:
            instruction = quiz.instruction
        elif texts:
            instruction = self._instructions[len(texts) if alone else 0]
        else:
            instruction = self.phrases.number_instruction
        variables: dict[str, Any] = {
            "instruction": instruction,
            "common_text": quiz.common_text,
            "context": question.context,
            "question": question.text,
            "subject": question.subject,
            "options": [
                {"label": label, "mark": mark, "text": text}
                for label, mark, text in zip(self.labels, self._marks, texts, strict=False)
            ],
            "scale": question.ordered,
            "completion": question.completion,
            "first": first,
            "label_word": self._label_word,
        }
        return self._template.render(variables).strip("\n")


def follow(opening: str, text: str) -> str:
    """`text` after `opening`, with the space that a writer would leave."""
    joined = not opening or opening[-1].isspace() or opening[-1] in "[({<*\"'「（："
    return opening + ("" if joined or text[:1].isspace() else " ") + text
