"""What the model wrote around its answer: reasoning, an explanation, a free reply."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from quizharness.quiz.model import Question
from quizharness.readings import Reading, Replies
from quizharness.runs.record import Run
from quizharness.scoring.distributions import credit
from quizharness.scoring.intervals import wilson
from quizharness.scoring.pooling import parse_replies
from quizharness.scoring.results import Answer, FreeAgreement, Outcome


def with_writings(answer: Answer, question: Question, readings: Sequence[Reading]) -> Answer:
    for reading in readings:
        evidence = reading.evidence
        if reading.kind == "answer" or not isinstance(evidence, Replies) or not evidence.replies:
            continue
        reply = evidence.replies[0]
        cut_off = reply.finish == "length"
        if reading.kind == "reasoning" and cut_off:
            answer = replace(answer, reasoning_cut_off=True)
        if reading.kind == "free" and question.options:
            slots, _ = parse_replies(question, reading)
            answer = replace(answer, free_choice=reading.order[slots[0]] if slots else None)
        if _explains(reading, answer):
            answer = replace(answer, explanation=reply.text.strip(), explanation_cut_off=cut_off)
    return answer


def _explains(reading: Reading, answer: Answer) -> bool:
    if reading.kind == "reasoning":
        return list(reading.order) == sorted(reading.order)
    return reading.kind == "explanation" and reading.choice == answer.choice


def free_agreement(run: Run, answers: Mapping[str, Answer]) -> FreeAgreement | None:
    if not run.record.settings.free_reply:
        return None
    outcomes: Counter[Outcome] = Counter()
    matches = []
    for question in run.record.quiz.questions:
        answer = answers[question.id]
        for reading in run.readings_of(question.id, "free") if question.options else ():
            if not isinstance(reading.evidence, Replies):
                outcomes["failed"] += 1
            elif answer.free_choice is None:
                outcomes.update(outcome for outcome, _ in parse_replies(question, reading)[1])
            else:
                outcomes["answered"] += 1
                if answer.choice is not None:
                    matches.append(credit(answer.tied or [answer.choice], [answer.free_choice]))
    if not matches:
        return FreeAgreement(None, None, 0, dict(outcomes))
    score = fmean(matches)
    return FreeAgreement(score, wilson(score, len(matches)), len(matches), dict(outcomes))
