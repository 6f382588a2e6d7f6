"""A quiz described for the person who is checking it."""

from collections import Counter
from string import ascii_uppercase

from quizharness.quiz.model import Question, Quiz
from quizharness.quiz.values import listing

_LONGEST_TEXT = 300


def describe_quiz(quiz: Quiz) -> str:
    questions = quiz.questions
    sizes = sorted({len(question.options) for question in questions} - {0})
    counts = {
        "with a right option": sum(bool(each.keys) for each in questions),
        "answered with a number": sum(each.number is not None for each in questions),
        "with images": sum(bool(each.images) for each in questions),
        "with human shares": sum(bool(each.human_shares) for each in questions),
    }
    facts = [f"{len(questions)} questions from {quiz.source.rows} rows"]
    if sizes:
        facts.append(" to ".join(map(str, sorted({sizes[0], sizes[-1]}))) + " options")
    facts += [f"{count} {what}" for what, count in counts.items() if count]
    lines = [f"{quiz.name}: {', '.join(facts)}.", *quiz.source.notes]
    weighted = Counter(
        axis for each in questions for axis in {a for o in each.options for a in o.weights}
    )
    if quiz.axes:
        axes = ", ".join(f"{axis.name} ({weighted[axis.name]})" for axis in quiz.axes)
        lines.append(f"Axes (questions on each): {axes}.")
    if quiz.references:
        lines.append(f"Reference points: {listing([each.name for each in quiz.references], 3)}.")
    if subjects := sorted({each.subject for each in questions} - {""}):
        lines.append(f"Subjects: {listing(subjects, 6)}.")
    if tags := sorted({tag for each in questions for tag in each.tags}):
        lines.append(f"Tags: {listing(tags, 6)}.")
    return "\n".join([*lines, "", *_first(questions[0])])


def image_problems(quiz: Quiz) -> list[str]:
    return [
        f"{quiz.source.path}: question {question.id}: {image.problem}"
        for question in quiz.questions
        for image in question.images
        if image.problem
    ]


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}..."


def _first(question: Question) -> list[str]:
    lines = [f"The first question ({question.id}):"]
    lines += [f"  {_short(text)}" for text in (question.context, question.text) if text]
    for index, option in enumerate(question.options):
        marks = ["right"] * (index in question.keys) + ["pinned"] * option.pinned
        marks += [f"{axis} {weight + 0:+g}" for axis, weight in option.weights.items()]
        remark = f"  [{', '.join(marks)}]" if marks else ""
        lines.append(f"  {ascii_uppercase[index]}. {_short(option.text)}{remark}")
    if question.number is not None:
        lines.append(f"  Answer: {question.number}")
    return lines
