"""A question and its worked examples, as the turns of a conversation."""

from collections.abc import Sequence
from dataclasses import dataclass

from quizharness.errors import InputError
from quizharness.prompts.defuse import Defuser
from quizharness.prompts.images import with_distinct_marks
from quizharness.prompts.layout import Layout, follow
from quizharness.prompts.orders import orders_for
from quizharness.prompts.prompt import Message, Order
from quizharness.quiz.model import Question, Quiz

# Sets of examples whose wording is kept: more than any benchmark has subjects.
_REMEMBERED = 256


@dataclass(frozen=True, slots=True)
class Shot:
    question: Message
    answer: str


class Conversations:
    """Words the user's and the assistant's turns, with every control token in them defused."""

    def __init__(self, quiz: Quiz, layout: Layout, defuse: Defuser, *, as_turns: bool) -> None:
        self._quiz = quiz
        self._layout = layout
        self._defuse = defuse
        self._as_turns = as_turns
        self._shots: dict[tuple[int, ...], tuple[Sequence[Question], list[Shot]]] = {}

    def labelled(
        self, question: Question, order: Order, examples: Sequence[Question], *, prefill: bool
    ) -> tuple[list[Message], list[str]]:
        """The turns, and the options' texts as shown.

        The examples look the same in every order, so that a server computes them once.
        """
        if question.images or any(example.images for example in examples):
            *examples, question = with_distinct_marks([*examples, question])
            shots = self._word_examples(examples, prefill)
        else:
            shots = self._remembered(examples, prefill) if examples else []
        options = self._layout.options_for(question, order)
        text = self._layout.word(self._quiz, question, options, first=not shots, alone=not shots)
        return self._arrange(shots, Message("user", self._defuse(text), question.images)), options

    def unlabelled(
        self, question: Question, examples: Sequence[Question]
    ) -> tuple[list[Message], str]:
        """The turns and the opening after which an option's own text comes."""
        shots: list[Shot] = []
        for example in examples:
            asked, opening = self._without_options(example, first=not shots)
            answer = example.options[_key_of(example)].text
            shots.append(Shot(asked, self._defuse(follow(opening, answer))))
        asked, opening = self._without_options(question, first=not shots)
        return self._arrange(shots, asked), self._defuse(opening)

    def _without_options(self, question: Question, *, first: bool) -> tuple[Message, str]:
        quiz = self._quiz
        parts = [(quiz.instruction or "") if first else "", quiz.common_text.strip()]
        if question.completion:
            opening = "\n".join(filter(None, [question.context, question.text]))
        else:
            parts += [question.context, f"Question: {question.text}"]
            opening = "Answer:"
        return Message("user", self._defuse("\n".join(filter(None, parts)))), opening

    def _remembered(self, examples: Sequence[Question], prefill: bool) -> list[Shot]:
        # Ids may repeat from file to file. The entry holds the examples, so none is reused.
        key = (prefill, *map(id, examples))
        if key not in self._shots:
            if len(self._shots) >= _REMEMBERED:
                self._shots.clear()
            self._shots[key] = (tuple(examples), self._word_examples(examples, prefill))
        return self._shots[key][1]

    def _word_examples(self, examples: Sequence[Question], prefill: bool) -> list[Shot]:
        # Where a file always lists the right answer first, examples would teach "say A".
        spread = self._layout.spreads_keys and all(each.keys[:1] == (0,) for each in examples)
        shots = []
        for number, example in enumerate(examples):
            orders = orders_for(example, "cyclic" if spread else "1")
            order = orders[-number % len(orders)]
            options = self._layout.options_for(example, order)
            text = self._layout.word(self._quiz, example, options, first=number == 0, alone=False)
            asked = Message("user", self._defuse(text), example.images)
            shots.append(Shot(asked, self._defuse(self._answer(example, order, prefill))))
        return shots

    def _answer(self, example: Question, order: Order, prefill: bool) -> str:
        layout, phrases = self._layout, self._layout.phrases
        if example.number is not None:
            answer = follow(phrases.number_opening, example.number)
        else:
            label = layout.labels[order.index(_key_of(example))]
            # With no opening to continue, the reply's first token has to be the label.
            if not prefill and not layout.reasons:
                return label if self._as_turns else follow(phrases.opening, label + phrases.closing)
            answer = follow(phrases.opening, label + phrases.closing)
        if example.solution and (layout.reasons or example.number is not None):
            return (
                f"{follow(phrases.reasoning_opening, example.solution.strip())}\n{answer.lstrip()}"
            )
        return answer

    def _arrange(self, shots: Sequence[Shot], asked: Message) -> list[Message]:
        if not shots:
            return [asked]
        if self._as_turns:
            turns = [(shot.question, Message("assistant", shot.answer)) for shot in shots]
            return [*(turn for pair in turns for turn in pair), asked]
        texts = ["\n".join(filter(None, [shot.question.content, shot.answer])) for shot in shots]
        images = [image for shot in shots for image in shot.question.images]
        content = "\n\n".join([*texts, asked.content])
        return [Message("user", content, (*images, *asked.images))]


def _key_of(example: Question) -> int:
    if not example.keys:
        raise InputError(f"Question {example.id} has no right answer, so it cannot be an example.")
    return example.keys[0]
