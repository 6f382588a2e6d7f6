"""What a run's numbers cannot show, in sentences to print beside them."""

from collections.abc import Iterator

from quizharness.runs.record import Record
from quizharness.scoring.people import partial_sums
from quizharness.scoring.priors import shape_of
from quizharness.scoring.results import Summary


def caveats(record: Record, summary: Summary) -> Iterator[str]:
    if record.method != "likelihood":
        yield from _label_bias(record, summary)
    if summary.bounded:
        yield (
            f"The server did not list every label on {counted(summary.bounded)}. The missing "
            "ones are estimated under its bound."
        )
    if summary.ties:
        yield f"First place is tied on {counted(summary.ties)}. The tied options count equally."
    if any(axis.score is not None and axis.coverage < 1 for axis in summary.axes.values()):
        yield "Scores are prorated: unanswered questions are taken to lean as the others do."
    quiz = record.quiz
    if partial := partial_sums(quiz):
        yield (
            f"Only {len(quiz.questions):,} of {counted(quiz.source.rows)} were asked. The score on "
            f"{', '.join(partial)} adds up those alone, so it cannot be set beside the whole "
            "quiz's or a reference point."
        )
    accuracy = summary.accuracy
    if accuracy and accuracy.strict_score not in (None, accuracy.score):
        yield (
            "Accuracy leaves out questions that the model gave no answer to. Counting those as "
            f"wrong, it is {accuracy.strict_score:.1%}."
        )
    if summary.nearest and all(axis.verdict != "stable" for axis in summary.axes.values()):
        yield "No axis is stable, so the nearest reference points say little."


def counted(number: int, noun: str = "question") -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _label_bias(record: Record, summary: Summary) -> Iterator[str]:
    choices = [q for q in record.quiz.questions if summary.answers[q.id].probs]
    if not choices:
        return
    scheme = record.settings.orders
    if scheme == "1" or (scheme == "estimate" and summary.pooling != "prior"):
        yield "With one order of the options, a liking for a label counts as an answer."
        return
    if scheme == "estimate":
        yield "Most questions were asked once, and corrected by the label prior of a sample."
    if scheme == "mirror" and any(len(question.options) > 2 for question in choices):
        yield (
            "Mirrored orders cancel a liking for the first place over the last, but not for the "
            "middle over the ends."
        )
    if pinned := sum(any(shape_of(question)) for question in choices):
        yield (
            f"On {counted(pinned)}, some options must keep their place, so a liking for their "
            "labels is not cancelled."
        )
