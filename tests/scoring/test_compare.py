from dataclasses import replace

import pytest
from pytest import approx
from scipy import stats
from scipy.spatial.distance import jensenshannon

from quizharness.errors import InputError
from quizharness.quiz.model import Axis
from quizharness.readings import Failure, Logprobs, Reading, Replies, Reply
from quizharness.scoring.compare import compare
from quizharness.scoring.expected import check_expected, read_expected
from quizharness.scoring.summary import result_json, summarise

RIGHT, WRONG = (0.9, 0.1), (0.2, 0.8)
FAILED, LOW_MASS = Failure("500"), Logprobs((-9.0, -9.0))


def exam(make, answers, **settings):
    respond = make.respondent(answers.__getitem__)
    return make.run(make.exam(len(answers), 2), respond, orders="1", **settings)


@pytest.mark.parametrize(
    ("margin", "verdict"), [(None, None), (0.03, "pass"), (0.02, "inconclusive"), (0.001, "fail")]
)
def test_a_small_real_drop(make, margin, verdict):
    first = exam(make, [RIGHT] * 30 + [WRONG] * 15 + [RIGHT] * 955)
    second = exam(make, [WRONG] * 30 + [RIGHT] * 970)
    comparison = compare([first, second], margin)
    found = comparison.accuracy
    assert (found.difference, found.lost, found.gained) == (-0.015, 30, 15)
    assert found.interval == approx((-0.02909, -0.00193), abs=5e-6)
    assert found.p_value == approx(2 * 0.01785, abs=1e-5)
    assert (found.verdict, comparison.verdict, comparison.flip_rate) == (verdict, verdict, 0.045)


def test_no_change_on_a_small_sample_does_not_pass_a_tight_margin(make):
    run = exam(make, [RIGHT] * 100)
    comparison = compare([run, run], 0.03)
    assert comparison.accuracy.interval == approx((-0.03699, 0.03699), abs=5e-6)
    assert (comparison.accuracy.p_value, comparison.verdict) == (1, "inconclusive")
    assert (comparison.protocol, comparison.moved, comparison.names) == ((), (), ("m (1)", "m (2)"))


@pytest.mark.parametrize(
    ("spoiler", "difference", "verdict"), [(LOW_MASS, -0.2, "fail"), (FAILED, 0, "inconclusive")]
)
def test_a_candidate_cannot_pass_by_not_answering(make, spoiler, difference, verdict):
    runs = [exam(make, [RIGHT] * 500), exam(make, [spoiler] * 100 + [RIGHT] * 400)]
    comparison = compare(runs, 0.05)
    assert (comparison.accuracy.difference, comparison.verdict) == (difference, verdict)
    assert "100 questions" in comparison.notes[0]


def test_one_failed_request_does_not_block_a_clear_pass(make):
    runs = [exam(make, [RIGHT] * 500), exam(make, [FAILED] + [RIGHT] * 499)]
    assert compare(runs, 0.05).verdict == "pass"


def test_two_broken_runs_do_not_pass(make):
    broken = exam(make, [LOW_MASS] * 500)
    comparison = compare([broken, broken], 0.05)
    assert (comparison.accuracy.difference, comparison.verdict) == (None, "inconclusive")


def test_ties_count_as_in_the_summaries(make):
    found = compare([exam(make, [RIGHT] * 10), exam(make, [(1, 1)] * 10)]).accuracy
    assert (found.first, found.second, found.difference) == (1, 0.5, -0.5)


def test_the_questions_that_moved_come_with_both_explanations(make):
    def explained(answers, text, choice):
        reading = Reading("k", "q1", "explanation", Replies((Reply(text),)), choice=choice)
        return exam(make, answers, extra=[reading])

    before, after = [RIGHT] * 3, [(0.8, 0.2), WRONG, RIGHT]
    comparison = compare([explained(before, "So.", 0), explained(after, "Not so.", 1)])
    moved = [(move.id, move.distance, move.flips) for move in comparison.moved]
    assert moved == [("q1", approx(0.7), True), ("q0", approx(0.1), False)]
    assert comparison.moved[0].explanations == ("So.", "Not so.")
    assert comparison.moved[0].answers == ("reply0", "reply1")
    divergence = comparison.divergence
    assert divergence.total_variation == approx(0.8 / 3)
    assert divergence.kullback_leibler == approx(stats.entropy(before, after, axis=1).mean())
    assert divergence.jensen_shannon == approx((jensenshannon(before, after, axis=1) ** 2).mean())


@pytest.mark.parametrize(
    ("margin", "verdict"), [(0.4, "pass"), (0.2, "inconclusive"), (0.02, "fail")]
)
def test_an_axis_shift_is_a_paired_t_test(make, margin, verdict):
    first = make.run(make.survey(), make.respondent(make.leaning))
    second = make.run(make.survey(), make.respondent(lambda n: make.leaning(n, high=n > 4)))
    comparison = compare([first, second], margin)
    shift, expected = comparison.axes["x"], stats.ttest_rel([-7.9] * 5 + [7.9] * 15, [7.9] * 20)
    assert (shift.difference, shift.p_value) == approx((-3.95, expected.pvalue))
    assert shift.interval == approx(tuple(expected.confidence_interval()), abs=1e-4)
    assert (comparison.verdict, comparison.side_flip_rate, comparison.accuracy) == (
        verdict,
        0.25,
        None,
    )


def test_other_weights_are_no_shift(make):
    first = make.run(make.survey(), make.respondent(make.leaning))
    rescaled = replace(make.survey(), axes=(Axis("x", range=(0, 100)),))
    second = make.run(rescaled, make.respondent(make.leaning), model="n", system_prompt="Be brief")
    comparison = compare([first, second], 0.01)
    assert (comparison.axes["x"].difference, comparison.verdict) == (0, "pass")
    protocol = {each.name: each.values for each in comparison.protocol}
    assert protocol["settings.system_prompt"] == ("", "Be brief")
    assert {"model", "quiz.weights"} <= protocol.keys()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"count": 5}, r"1 only in the second \(q4\)"),
        ({"count": 4, "keys": (1,)}, "4 with other text, options or keys"),
        ({"count": 4, "context": "More"}, "4 with other text"),
    ],
)
def test_runs_with_other_questions_are_refused(make, change, message):
    runs = [make.run(quiz, make.respondent()) for quiz in (make.exam(4), make.exam(**change))]
    with pytest.raises(InputError, match=message):
        compare(runs)


@pytest.mark.parametrize(
    ("count", "margin", "keys"),
    [
        (1, None, (0,)),
        (3, 0.1, (0,)),
        (2, 2, (0,)),
        (2, -0.1, (0,)),
        (2, float("nan"), (0,)),
        (2, 0.1, ()),
    ],
)
def test_a_gate_that_cannot_be_judged_is_refused(make, count, margin, keys):
    with pytest.raises(InputError):
        compare([make.run(make.exam(keys=keys), make.respondent())] * count, margin)


def test_a_study_of_several_quizzes_is_ranked_one_quiz_at_a_time(make):
    runs = [make.run(quiz, make.respondent()) for quiz in (make.exam(4), make.survey(4))]
    cells = [replace(run, record=replace(run.record, cell={"persona": "none"})) for run in runs]
    with pytest.raises(InputError, match="several quizzes, such as exam and survey"):
        compare(cells)


def test_a_ranking_is_corrected_for_the_number_of_pairs(make):
    runs = [
        exam(make, [RIGHT] * right + [WRONG] * (60 - right), model=f"m{right}")
        for right in (20, 50, 44, 47)
    ]
    ranks = compare([*runs, exam(make, [FAILED] * 60)]).rankings["accuracy"]
    assert [(each.name, each.rank) for each in ranks] == [
        ("m50", 1), ("m47", 1), ("m44", 1), ("m20", 4), ("m", None),
    ]  # fmt: skip
    # Alone, six changes in one direction would be significant: p = 2 / 64.
    assert (ranks[2].difference, ranks[2].p_value) == approx((-0.1, 3 * 2 / 64))
    assert ranks[0].above == (0,)


@pytest.mark.parametrize(
    ("answers", "verdict"),
    [
        ([RIGHT] * 7 + [WRONG] * 3, "pass"),
        ([RIGHT] * 6 + [WRONG] * 4, "fail"),
        ([RIGHT] * 10, "fail"),
        ([RIGHT] * 6 + [WRONG] * 2 + [LOW_MASS] * 2, "fail"),
        ([RIGHT] * 7 + [WRONG] * 2 + [FAILED], "inconclusive"),
    ],
)
def test_a_run_is_gated_on_an_expected_value(make, answers, verdict):
    assert check_expected(exam(make, answers), {"accuracy": 0.8}, 0.1).verdict == verdict


def test_expected_values_come_from_a_kept_summary(make, tmp_path):
    run = make.run(make.survey(), make.respondent(make.leaning))
    kept = tmp_path / "seed=1.json"
    kept.write_bytes(result_json(summarise(run)))
    assert read_expected(str(kept), "y=-2") == {"x": approx(7.9), "y": -2}
    with pytest.raises(InputError, match=r"has no y\. It has: x"):
        check_expected(run, {"y": 0}, 1)
    for content in ("{}", "[1]", "not json"):
        kept.write_text(content)
        with pytest.raises(InputError, match="NAME=VALUE"):
            read_expected(str(kept))
