"""The engine as the HTTP layer meets it: caching, joining, cancelling and failing."""

import asyncio
from contextlib import aclosing

import pytest
import torch

from quizharness_server.engine import kernels
from quizharness_server.jobs import GenerateJob, JobError, Prompt, ScoreJob, Scores

HYBRID = {"model_type": "lfm2", "layer_types": ["conv", "full_attention"]}
TOKEN_BYTES = 2 * 2 * 2 * 8 * 4


@pytest.fixture(params=[{}, HYBRID], ids=["tree", "padded"])
def either(request, rig, tiny):
    return rig(tiny(**request.param))


def before_each_pass(tested, check):
    """Call `check` with the token ids of every forward pass."""
    tested.loaded.model.get_input_embeddings().register_forward_pre_hook(lambda _, a: check(a[0]))


@pytest.mark.parametrize(("in_place_rows", "convolved_pairs"), [(0, 10**9), (99, 0), (0, 0)])
@pytest.mark.parametrize("model_type", ["mistral", "gemma2", "gpt_oss"])
def test_every_kernel_matches(rig, tiny, monkeypatch, model_type, in_place_rows, convolved_pairs):
    monkeypatch.setattr(kernels, "MAX_IN_PLACE_ROWS", in_place_rows)
    monkeypatch.setattr(kernels, "MIN_CONVOLVED_PAIRS", convolved_pairs)
    tested = rig(
        tiny(model_type, sliding_window=7, num_local_experts=4, attn_logit_softcapping=1.0)
    )
    assert tested.engine.path == "tree"
    tested.run(tested.check_scores(tested.prompts()))


def test_an_explanation_reuses_its_scored_prompt(rig):
    tested, ids = rig(), list(range(3, 43))
    tested.run(tested.engine.score([ScoreJob(Prompt(ids), next_ids=[5])], "score"))
    tested.run(tested.check_greedy([[*ids, 7]], longest=4))
    stats = tested.engine.stats()
    assert (stats.prompt_tokens, stats.computed_tokens, stats.generated_tokens) == (81, 44, 4)
    assert (stats.cached_tokens, stats.queued_jobs, stats.running_jobs) == (44, 0, 0)


@pytest.mark.parametrize("tokens", [0, 15, 40])
def test_a_small_cache_changes_no_result(rig, monkeypatch, tokens):
    monkeypatch.setattr("quizharness_server.engine.planner.RESERVED_TOKENS", 0)
    tested = rig(cache_bytes=tokens * TOKEN_BYTES)
    tested.run(tested.check_scores(tested.prompts()), tested.check_greedy(tested.prompts(1), 12))
    stats = tested.engine.stats()
    assert stats.cached_tokens <= stats.cache_capacity_tokens == tokens


def test_a_generation_joins_those_already_running(rig):
    tested, widths = rig(), []
    before_each_pass(tested, lambda ids: widths.append(ids.numel()))

    async def join():
        job = GenerateJob(Prompt([9, 9, 9]), 500, ignore_eos=True)
        async with aclosing(tested.engine.generate(job, "first")) as first:
            await anext(first)
            await tested.check_greedy([[4, 5, 6, 7]])

    tested.run(join())
    assert 1 + 4 in widths
    assert widths.count(2) == 5


def test_scoring_only_the_prompt_or_nothing(either):
    ids = [5, 6, 7, 8]
    jobs = [ScoreJob(Prompt(ids), scored_tokens=2, top=2), ScoreJob(Prompt(ids))]
    [[some, nothing]] = either.run(either.engine.score(jobs, "r"))
    expected = either.plain_logprobs(ids)
    assert [p.logprob for p in some.positions] == pytest.approx(
        expected[[1, 2], [7, 8]].tolist(), abs=1e-4
    )
    assert [i for i, _ in some.positions[0].top] == expected[1].topk(2).indices.tolist()
    assert (some.next_logprobs, some.next_top, nothing) == ((), (), Scores())


@pytest.mark.parametrize("cache_bytes", [None, 0], ids=["tree", "padded"])
def test_a_long_text_reaches_the_head_a_few_rows_at_a_time(rig, tiny, monkeypatch, cache_bytes):
    monkeypatch.setattr("quizharness_server.engine.startup.HOST_LOGITS_BYTES", 20 * 128 * 4)
    tested, rows = rig(tiny("granite", logits_scaling=4.0), cache_bytes=cache_bytes), []
    tested.loaded.model.lm_head.register_forward_hook(lambda *call: rows.append(call[2].shape[1]))
    tested.run(tested.check_scores(tested.prompts(longest=150)))
    assert max(rows) == 20


def test_generation_stops_at_the_end_of_text(rig, tiny):
    model = tiny()
    expected = rig().plain_greedy([4, 5, 6], 3)
    model.generation_config.eos_token_id = expected[-1]
    tested = rig(model)
    [steps] = tested.run(tested.steps(GenerateJob(Prompt([4, 5, 6]), 20, top=1)))
    assert [step.token_id for step in steps] == expected[: expected.index(expected[-1]) + 1]
    assert steps[-1].finish == "stop"
    best = float(tested.plain_logprobs([4, 5, 6])[-1].max())
    assert steps[0].position.logprob == steps[0].position.top[0][1] == pytest.approx(best, abs=1e-4)


def test_cancelling_drops_the_remaining_work(either):
    async def cancel():
        jobs = [
            ScoreJob(Prompt([3 + n % 100, 3 + n // 100] * 100), next_ids=[1]) for n in range(900)
        ]
        scoring = asyncio.create_task(either.engine.score(jobs, "huge"))
        job = GenerateJob(Prompt([4]), 500, ignore_eos=True)
        async with aclosing(either.engine.generate(job, "long")) as steps:
            await anext(steps)
        scoring.cancel()
        await either.check_scores([[4, 5]])

    either.run(cancel())
    settled = either.engine.stats()
    either.run(either.check_scores([[6]]))
    assert either.engine.stats().computed_tokens == settled.computed_tokens + 1 < 90_000
    assert settled.queued_jobs == settled.running_jobs == 0


def test_running_out_of_memory_halves_the_step(either):
    refused = []

    def limit(ids):
        if ids.numel() > 30:
            refused.append(ids.numel())
            raise torch.OutOfMemoryError("out of memory")

    before_each_pass(either, limit)
    either.run(either.check_scores(either.prompts()), either.check_greedy(either.prompts(1)))
    assert refused


def test_a_job_that_breaks_the_model_fails_alone(either):
    async def bad():
        with pytest.raises(JobError, match="could not run this prompt"):
            await either.engine.score([ScoreJob(Prompt([4, 5, 10**6]), next_ids=[1])], "bad")

    either.run(either.check_greedy(either.prompts(1)), bad(), either.check_scores(either.prompts()))


def test_not_a_number_is_an_error_and_spares_other_prompts(rig, tiny):
    model = tiny(tie_word_embeddings=False)
    model.get_input_embeddings().weight.data[2] = torch.nan
    tested = rig(model)

    async def bad():
        with pytest.raises(JobError, match="not a number"):
            await tested.steps(GenerateJob(Prompt([1, 2, 3]), 5))

    tested.run(bad(), tested.check_scores(tested.prompts()))


def test_a_failure_at_the_end_of_a_long_prompt_is_not_retried_for_ever(rig):
    tested = rig()
    with pytest.raises(JobError):
        tested.run(tested.steps(GenerateJob(Prompt([4] * 500 + [10**6]), 1)))
    assert tested.engine.stats().computed_tokens == 0


def test_closing_leaves_nobody_waiting(rig):
    tested = rig()

    async def close():
        jobs = [ScoreJob(Prompt([3 + n] * 500), next_ids=[1]) for n in range(100)]
        waiting = asyncio.create_task(tested.engine.score(jobs, "r"))
        await asyncio.sleep(0)
        tested.engine.close()
        for call in (waiting, tested.engine.score(jobs, "r")):
            with pytest.raises(JobError, match="stopped"):
                await call

    tested.run(close())
    assert tested.engine.stats().stopped


def test_bfloat16_stays_on_the_tree(rig, tiny):
    tested = rig(tiny().to(torch.bfloat16))
    assert tested.engine.path == "tree"
    tested.run(tested.check_scores(tested.prompts(), tolerance=0.15))


def test_a_bfloat16_model_has_float32_logits(rig, tiny):
    tested = rig(tiny().to(torch.bfloat16))
    [[scores]] = tested.run(tested.engine.score([ScoreJob(Prompt([5]), next_ids=range(128))], "r"))
    hidden = tested.plain.model(torch.tensor([[5]])).last_hidden_state[0, 0]
    exact = (tested.plain.lm_head.weight.double() @ hidden.double()).log_softmax(-1).tolist()
    assert scores.next_logprobs == pytest.approx(exact, abs=1e-5)
    assert tested.plain_logprobs([5])[0].tolist() != pytest.approx(exact, abs=1e-3)
