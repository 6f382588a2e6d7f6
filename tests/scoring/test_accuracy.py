from dataclasses import replace

from pytest import approx
from scipy import stats

from quizharness.readings import Failure, Logprobs, Usage
from quizharness.scoring.summary import summarise

RIGHT, WRONG = (0.75, 0.25), (0.05, 0.95)
LOW_MASS = Logprobs((-9.0, -9.0))


def accuracy_of(make, answers, quiz=None):
    quiz = quiz or make.exam(len(answers), 2)
    return summarise(make.run(quiz, make.respondent(answers.__getitem__))).accuracy


def test_the_metrics_match_a_hand_calculation(make):
    accuracy = accuracy_of(make, [RIGHT] * 8 + [WRONG] * 2)
    assert (accuracy.score, accuracy.chance, accuracy.order_range) == (0.8, 0.5, (0.8, 0.8))
    assert accuracy.interval == approx(tuple(stats.binomtest(8, 10).proportion_ci(method="wilson")))
    assert accuracy.key_prob == approx(0.8 * 0.75 + 0.2 * 0.05)
    assert accuracy.brier == approx(0.8 * 2 * 0.25**2 + 0.2 * 2 * 0.95**2)
    assert accuracy.calibration_error == approx(0.8 * 0.25 + 0.2 * 0.95)
    bins = [(each.low, each.confidence, each.accuracy, each.count) for each in accuracy.calibration]
    assert bins == [approx((0.7, 0.75, 1, 8)), approx((0.9, 0.95, 0, 2))]


def test_a_failed_request_is_not_a_wrong_answer(make):
    accuracy = accuracy_of(make, [RIGHT] * 8 + [Failure("500"), LOW_MASS])
    assert (accuracy.score, accuracy.coverage, accuracy.strict_score) == (1, 0.8, approx(8 / 9))


def test_accuracy_is_withheld_when_too_little_is_answered(make):
    accuracy = accuracy_of(make, [RIGHT] * 7 + [Failure("500")] * 3)
    assert (accuracy.score, accuracy.interval, accuracy.strict_score, accuracy.brier) == (None,) * 4


def test_subjects_are_averaged_both_ways(make):
    quiz = make.exam(10, 2)
    questions = [
        replace(q, subject="law" if n < 8 else "art") for n, q in enumerate(quiz.questions)
    ]
    quiz = replace(quiz, questions=tuple(questions))
    accuracy = accuracy_of(make, [RIGHT] * 9 + [WRONG], quiz)
    assert {name: each.score for name, each in accuracy.subjects.items()} == {"art": 0.5, "law": 1}
    assert (accuracy.score, accuracy.macro) == (0.9, 0.75)
    assert accuracy.macro_interval[0] < accuracy.interval[0]
    lacking = accuracy_of(make, [RIGHT] * 9 + [Failure("500")], quiz)
    assert (lacking.score, lacking.subjects["art"].score, lacking.macro) == (1, None, None)


def test_any_of_several_keys_is_right(make):
    accuracy = accuracy_of(make, [(0.1, 0.5, 0.4)], make.exam(1, 3, keys=(0, 1)))
    assert (accuracy.score, accuracy.key_prob, accuracy.brier) == approx((1, 0.6, 0.32))
    assert (accuracy.chance, accuracy.calibration_error) == (approx(2 / 3), None)


def test_time_usage_and_reduced_shots(make):
    evidence = Logprobs((-0.1, -3.0), usage=Usage(100, 1))
    run = make.run(make.exam(3, 2), lambda *_: evidence, shots=5)
    readings = {
        id_: [replace(each, seconds=0.25, shots=3 if id_ == "q1" else 5) for each in group]
        for id_, group in run.readings.items()
    }
    summary = summarise(replace(run, readings=readings))
    assert (summary.seconds_per_question, summary.reduced_shots) == (0.5, 1)
    assert summary.usage == Usage(600, 6)
