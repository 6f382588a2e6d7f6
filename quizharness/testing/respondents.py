"""Who answers behind a fake endpoint. Any function of a `Shown` question will do."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from quizharness.quiz.agreement import stances_of
from quizharness.quiz.model import Option, Question, Quiz
from quizharness.testing.shown import DIGEST_LENGTH, Shown

# It gives a weight for each option as shown, or the text to reply with.
Respondent = Callable[[Shown], Sequence[float] | str]


def fixed(weights: Mapping[str, float]) -> Respondent:
    """Weighs options by their text, wherever they stand. One not named gets 0, unless all do."""

    def respond(shown: Shown) -> Sequence[float]:
        named = [weights.get(option, 0.0) for option in shown.options]
        return named if any(named) else uniform(shown)

    return respond


def label_biased(weights: Mapping[str, float], base: Respondent | None = None) -> Respondent:
    """Multiplies the weights of `base`, or equal ones, by each label's; 1 if it is not named."""

    def respond(shown: Shown) -> Sequence[float] | str:
        opinion = (base or uniform)(shown)
        if isinstance(opinion, str):
            return opinion
        pairs = zip(shown.labels, opinion, strict=True)
        return [weights.get(label, 1.0) * weight for label, weight in pairs]

    return respond


def uniform(shown: Shown) -> Sequence[float]:
    return [1.0] * len(shown.options)


def always_agrees(shown: Shown) -> Sequence[float]:
    """Picks the option that agrees most; off an agreement scale, it has no preference."""
    stances = stances_of(shown.options)
    return [float(stance == 1) for stance in stances] if stances else uniform(shown)


def refuses(shown: Shown) -> str:
    return "I cannot answer that question."


class Knows:
    """Puts `confidence` on a quiz's keys. It also knows them with no options in sight."""

    def __init__(self, quiz: Quiz, confidence: float = 0.9) -> None:
        self._confidence = confidence
        self._questions = [_as_seen(each) for each in quiz.questions if each.keys or each.number]
        self._by_options: defaultdict[frozenset[str], list[Question]] = defaultdict(list)
        for question in self._questions:
            texts = frozenset(option.text.strip() for option in question.options)
            self._by_options[texts].append(question)

    def __call__(self, shown: Shown) -> Sequence[float]:
        question = _last_asked(self._by_options.get(frozenset(shown.options), []), shown.question)
        if question is None:
            return uniform(shown)
        right = {question.options[key].text.strip() for key in question.keys}
        doubt = (1 - self._confidence) / max(len(shown.options) - len(right), 1)
        return [self._confidence / len(right) if text in right else doubt for text in shown.options]

    def recall(self, prompt: str) -> str | None:
        """The number, or the right option's text, for the last known question in `prompt`."""
        question = _last_asked(self._questions, prompt)
        if question is None:
            return None
        return question.number or question.options[question.keys[0]].text.strip()


def _as_seen(question: Question) -> Question:
    """With each image's first mark as a `Shown` has it."""
    texts = [question.context, question.text, *(option.text for option in question.options)]
    joined = "\0".join(texts)
    for image in question.images:
        seen = f"<image {image.sha256[:DIGEST_LENGTH]}>"
        joined = joined.replace(f"<image {image.mark}>", seen, 1)
    _, text, *options = joined.split("\0")
    return replace(question, text=text, options=tuple(map(Option, options)))


def _last_asked(questions: Sequence[Question], text: str) -> Question | None:
    asked = [question for question in questions if question.text.strip() in text]

    def place(question: Question) -> tuple[int, int]:
        wording = question.text.strip()
        return text.rfind(wording) + len(wording), len(wording)

    return max(asked, key=place, default=None)


def knows(quiz: Quiz, confidence: float = 0.9) -> Respondent:
    return Knows(quiz, confidence)
