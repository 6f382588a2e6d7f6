import asyncio
import json
import struct
import zlib

import pytest

import quizharness
from quizharness import InputError, load_quiz
from quizharness.testing import fixed, knows, label_biased

OPINION = fixed({"Yes": 1, "No": 7, "Perhaps": 2})


def test_a_planted_label_bias_is_pooled_away(fake_endpoint, write_quiz):
    fake = fake_endpoint("vllm", label_biased({"A": 30, "B": 3, "C": 1}, OPINION))
    result = quizharness.run(write_quiz(1), api=fake.url)
    assert result.summary.answers["q0"].probs == pytest.approx((0.1, 0.7, 0.2))
    (explanation,) = result.run.readings_of("q0", "explanation")
    assert "Option B. No" in explanation.prompt  # The first order alone would choose A.


def test_an_estimated_prior_needs_fewer_prompts(fake_endpoint, write_quiz, asked):
    fake = fake_endpoint("quizharness", label_biased({"A": 30, "B": 3, "C": 1}, OPINION))
    result = quizharness.run(write_quiz(200), api=fake.url, orders="estimate")
    assert len(asked(fake)) < 200 * 2.5
    for answer in result.summary.answers.values():
        assert answer.probs == pytest.approx((0.1, 0.7, 0.2), abs=1e-6)
        assert answer.explanation


def test_sampling_is_announced_before_it_is_paid_for(fake_endpoint, write_quiz, caplog):
    fake = fake_endpoint("anthropic", fixed({"No": 1}))
    summary = quizharness.run(write_quiz(2), api=fake.url, samples=4).summary
    assert (summary.method, summary.answers["q1"].probs) == ("sampling", (0, 1, 0))
    assert "24 replies for 6 prompts, up to 4 times" in caplog.text
    for impossible in ({"method": "logprobs"}, {"method": "likelihood"}, {"orders": "estimate"}):
        with pytest.raises(InputError):
            quizharness.run(write_quiz(2), api=fake.url, **impossible)


@pytest.mark.parametrize("dialect", ["quizharness", "openai"])
def test_cut_off_reasoning_still_ends_in_a_letter(fake_endpoint, write_quiz, dialect):
    fake = fake_endpoint(dialect, OPINION)
    result = quizharness.run(write_quiz(2), api=fake.url, layout="reasoning", reasoning_tokens=2)
    assert result.summary.reasoning_cut_off == 2
    assert result.summary.answers["q0"].probs == pytest.approx((0.1, 0.7, 0.2))
    pairs = zip(
        *(result.run.readings_of("q0", kind) for kind in ("reasoning", "answer")), strict=True
    )
    assert all(thought.evidence.replies[0].text.strip() in r.prompt for thought, r in pairs)


@pytest.mark.parametrize("method", ["logprobs", "likelihood", "text", "sampling"])
def test_a_respondent_that_knows_scores_full_marks(fake_endpoint, write_quiz, method):
    quiz = load_quiz(write_quiz())
    fake = fake_endpoint("quizharness", knows(quiz, confidence=0.9999))
    result = quizharness.run(quiz, api=fake.url, method=method)
    assert (result.summary.method, result.summary.accuracy.score) == (method, 1)


def test_numbers_are_compared_as_numbers(fake_endpoint, tmp_path):
    path = tmp_path / "sums.jsonl"
    rows = [{"question": f"What is {n} thousand?", "answer": f"So.\n#### {n},000"} for n in (2, 3)]
    path.write_text("\n".join(map(json.dumps, rows)))
    fake = fake_endpoint("quizharness", knows(load_quiz(path)))
    path.write_text(path.read_text().replace("2,000", "2000.0").replace("3,000", "3"))
    summary = quizharness.run(path, api=fake.url).summary
    assert [answer.correct for answer in summary.answers.values()] == [True, False]


def test_examples_are_dropped_until_the_prompt_fits(fake_endpoint, write_quiz):
    examples = write_quiz(5, name="examples.json", wording="Example " * 30)
    fake = fake_endpoint("quizharness", OPINION, context_length=450)
    quiz = write_quiz(3, q1="long " * 250, q2="endless " * 2000)
    result = quizharness.run(quiz, api=fake.url, shots=5, shots_file=examples, explain=False)
    short, long = (result.run.readings_of(name)[0] for name in ("q0", "q1"))
    assert 5 >= short.shots > long.shots
    assert long.prompt.count("Example " * 30) == long.shots
    assert (list(result.failures), result.summary.answered) == (["q2"], 2)


def test_a_failed_question_is_no_answer_and_is_retried(fake_endpoint, write_quiz, asked):
    fake = fake_endpoint("quizharness", OPINION, context_length=500)
    quiz = write_quiz(q1="#1# " + "endless " * 2000)
    result = quizharness.run(quiz, api=fake.url)
    assert (result.finished, result.summary.answers["q1"].probs) == (False, None)
    asked(fake)
    quizharness.run(quiz, api=fake.url)
    assert set(asked(fake)) == {1}


def test_a_failed_explanation_keeps_its_answer(fake_endpoint, write_quiz):
    fake = fake_endpoint("quizharness", OPINION, context_length=500)
    result = quizharness.run(write_quiz(1), api=fake.url, explain_tokens=1000)
    assert (result.finished, result.summary.answers["q0"].choice) == (False, 1)
    assert "--no-explain" in result.failures["q0"]


def test_a_free_reply_is_compared_with_the_letters(fake_endpoint, write_quiz):
    fake = fake_endpoint("quizharness", OPINION)
    summary = quizharness.run(write_quiz(), api=fake.url, free_reply=True).summary
    assert (summary.free_agreement.compared, summary.free_agreement.score) == (4, 1)


def png(colour):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes([0, *colour])))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


def test_images_are_sent_and_kept_and_a_missing_one_fails_alone(fake_endpoint, tmp_path):
    red, blue = png((255, 0, 0)), png((0, 0, 255))
    rows = [
        {"question": "<image 1> Colour?", "options": ["Red", "Blue"], "image_1": name}
        for name in ("dot.png", "gone.png")
    ]
    path = tmp_path / "colours.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    fake = fake_endpoint(
        "openai", lambda shown: fixed({"Red" if red in shown.images else "Blue": 1})(shown)
    )
    for choice, image in enumerate([red, blue]):
        (tmp_path / "dot.png").write_bytes(image)
        result = quizharness.run(path, api=fake.url)
        assert [answer.choice for answer in result.summary.answers.values()] == [choice, None]
        (reopened,) = quizharness.open_results([result.run.folder])
        assert reopened.run.record.quiz.questions[0].images[0].data == image
    assert "gone.png" in "".join(result.failures.values())
    with pytest.raises(InputError, match="vision-language"):
        quizharness.run(path, api=fake_endpoint("quizharness", vision=False).url)


def test_a_knowing_respondent_tells_options_that_are_images_apart(fake_endpoint, tmp_path):
    row = {"question": "Which is red?", "options": ["<image 1>", "<image 2>"], "answer": "B"}
    for mark, colour in enumerate([(0, 0, 255), (255, 0, 0)], 1):
        (tmp_path / f"{mark}.png").write_bytes(png(colour))
        row[f"image_{mark}"] = f"{mark}.png"
    (tmp_path / "reds.jsonl").write_text(json.dumps(row))
    fake = fake_endpoint("quizharness", knows(load_quiz("reds.jsonl")))
    assert quizharness.run("reds.jsonl", api=fake.url).summary.accuracy.key_prob == pytest.approx(
        0.9
    )


@pytest.mark.parametrize(("layout", "mass"), [("default", 0.99), ("mmlu", 0.99 * 0.8)])
def test_spellings_are_summed_except_to_reproduce_mmlu(fake_endpoint, write_quiz, layout, mass):
    fake = fake_endpoint("quizharness", OPINION, other_spelling=0.2)
    summary = quizharness.run(write_quiz(1), api=fake.url, layout=layout).summary
    assert summary.answers["q0"].total_prob == pytest.approx(mass)


def test_it_runs_inside_an_event_loop_as_in_a_notebook(fake_endpoint, write_quiz):
    url = fake_endpoint("quizharness", OPINION).url

    async def cell():
        return quizharness.run(write_quiz(), api=url)

    assert "Statement" in asyncio.run(cell()).run.record.quiz.questions[0].text


@pytest.mark.parametrize("settings", [{}, {"layout": "reasoning"}, {"free_reply": True}])
def test_the_preview_and_the_progress_count_what_is_sent(
    fake_endpoint, write_quiz, asked, settings
):
    fake, steps = fake_endpoint("openai", OPINION), []
    preview = quizharness.dry_run(write_quiz(), api=fake.url, **settings)
    assert asked(fake) == []
    result = quizharness.run(
        write_quiz(), api=fake.url, progress=lambda *step: steps.append(step), **settings
    )
    assert preview.requests == len(asked(fake))
    assert steps[-1] == (preview.requests, preview.requests)
    assert preview.prompts[0] == result.run.readings["q0"][0].prompt
    assert result.summary.usage.completion_tokens <= preview.max_completion_tokens
