"""What a release stored still opens. The samples in stored/ are never edited."""

from pathlib import Path

import pytest

import quizharness

FORMAT_1 = Path(__file__).parent / "stored" / "1"


def test_run_folders_open_whole():
    logprobs, text, likelihood = quizharness.open_results(
        FORMAT_1 / method for method in ("logprobs", "text", "likelihood")
    )
    assert logprobs.summary.answers["done"].probs == pytest.approx((0.1, 0.1, 0.2, 0.6))
    assert "fits best" in logprobs.summary.answers["done"].explanation
    # The scale's steps are 0, 1/3, 2/3 and 1 of the range.
    assert logprobs.summary.axes["pace"].score == pytest.approx(100 * (0.1 / 3 + 0.4 / 3 + 0.6))
    assert text.summary.axes["pace"].score == pytest.approx(100)
    for result in (logprobs, text, likelihood):
        assert (result.summary.answered, result.summary.accuracy.score) == (2, 1)


def test_a_quiz_and_templates_give_the_prompts_that_they_gave():
    preview = quizharness.dry_run(
        FORMAT_1 / "pace.yaml", promptdir=FORMAT_1 / "templates", template="acme", layout="terse"
    )
    (stored,) = quizharness.open_results([FORMAT_1 / "logprobs"])
    assert preview.prompts[0] == stored.run.readings["done"][0].prompt
    assert preview.prompts[0].startswith("<|im_start|>system\nYou are Acme.")
