"""What a person should know about a quiz's questions before trusting its numbers."""

from collections.abc import Callable, Sequence

from quizharness.quiz.model import Question
from quizharness.quiz.values import listing

_ENOUGH_TO_TELL = 10
_REMARKS: dict[str, Callable[[Question], object]] = {
    "several right options, of which any counts": lambda q: len(q.keys) > 1,
    "an empty option, kept in its place": lambda q: not all(o.text for o in q.options),
    "the same option twice": lambda q: len({o.text for o in q.options}) < len(q.options),
    "an image that cannot be used, and will fail": lambda q: any(i.problem for i in q.images),
}


def remarks_on(questions: Sequence[Question]) -> list[str]:
    remarks = []
    keyed = [question for question in questions if question.keys]
    if len(keyed) >= _ENOUGH_TO_TELL and all(question.keys[0] == 0 for question in keyed):
        remarks.append(
            "The right answer always comes first. The file's order is kept and cyclic orders "
            "cancel the position, but --orders 1 would reward a liking for the first label."
        )
    for remark, applies in _REMARKS.items():
        if ids := [question.id for question in questions if applies(question)]:
            remarks.append(f"{len(ids)} question(s) have {remark}: {listing(ids, 3)}.")
    # A survey asks one question again for each group that answered it.
    asked = [
        (q.context, q.text, q.images, *(o.text for o in q.options), *q.human_shares)
        for q in questions
    ]
    if repeats := len(asked) - len(set(asked)):
        remarks.append(f"{repeats} question(s) repeat an earlier one, and count again.")
    unscored = [
        q.id
        for q in questions
        if not (q.keys or q.number or q.human_shares or any(o.weights for o in q.options))
    ]
    if len(unscored) == len(questions):
        remarks.append("There are no right answers and no weights, so nothing will be scored.")
    elif unscored:
        remarks.append(
            f"{len(unscored)} question(s) have no right answer and no weights, so they count "
            f"for nothing: {listing(unscored, 3)}."
        )
    return remarks
