import math

import pytest

from quizharness_server.jobs import JobError

PROMPTS = ["The sky is blue. Answer:", "The sky is good. Answer:", "é", "The sky"]


def plain_ids(server, text):
    return server.tokenizer.encode(text, add_special_tokens=False)


def test_logits_match_plain_transformers(either):
    spaced = either.tokenizer.encode("Answer: A")[-1]
    reply = either.ask("/v1/logits", prompts=PROMPTS, tokens=[" A", "no such token", ""], top=3)
    for prompt, result in zip(PROMPTS, reply["results"], strict=True):
        ids = either.tokenizer.encode(prompt)
        expected = either.plain_logprobs(ids)[-1]
        assert result["logprobs"] == pytest.approx([expected[spaced].item(), None, None], abs=1e-4)
        tops = [logprob for _, logprob in result["top"]]
        assert tops == pytest.approx(expected.topk(3).values.tolist(), abs=1e-4)
        assert result["prompt_tokens"] == len(ids)
    assert reply["usage"]["prompt_tokens"] == sum(r["prompt_tokens"] for r in reply["results"])


def test_tokens_with_one_spelling_are_summed(server):
    both = server.tokenizer.convert_tokens_to_ids(["A", "<0x41>"])
    expected = server.plain_logprobs(server.tokenizer.encode("one"))[-1, both].logsumexp(0).item()
    [result] = server.ask("/v1/logits", prompts=["one"], tokens=["A"])["results"]
    assert result["logprobs"] == [pytest.approx(expected, abs=1e-4)]


def test_top_can_be_the_whole_vocabulary(either):
    [result] = either.ask("/v1/logits", prompts=["one"], top=10**6)["results"]
    assert sum(math.exp(logprob) for _, logprob in result["top"]) == pytest.approx(1, abs=1e-4)
    assert {" A", "A", "bytes:\\xe2", "<|turn|>"} <= {text for text, _ in result["top"]}


def test_text_gets_exactly_one_bos_and_ids_get_none(server):
    bare = plain_ids(server, "one two")
    reply = server.ask("/v1/logits", prompts=["one two", "<s> one two", [0, *bare], bare], top=1)
    added, written, given, without = reply["results"]
    assert [r["prompt_tokens"] for r in reply["results"]] == [3, 3, 3, 2]
    assert added["top"][0][1] == pytest.approx(given["top"][0][1], abs=1e-5)
    assert written["top"][0][1] == pytest.approx(given["top"][0][1], abs=1e-5)
    assert without["top"] != given["top"]


def test_messages_are_rendered_and_a_final_assistant_turn_is_continued(either):
    messages = [{"role": "user", "content": "one"}, {"role": "assistant", "content": "Answer:"}]
    text = "<s><|turn|>user: one</s><|turn|>assistant: Answer:"
    reply = either.ask("/v1/logits", prompts=[{"messages": messages}, text], tokens=[" A"])
    chat, raw = reply["results"]
    assert chat["prompt_tokens"] == raw["prompt_tokens"] == len(plain_ids(either, text))
    assert chat["logprobs"] == pytest.approx(raw["logprobs"], abs=1e-5)


@pytest.mark.parametrize(
    ("prompt", "code"),
    [
        ([5] * 257, "context_length_exceeded"),
        ("one " * 300, "context_length_exceeded"),
        ("x" * 1_000_000, "context_length_exceeded"),
        ([], "invalid_value"),
        ([10**6], "invalid_value"),
        (7, "invalid_value"),
    ],
    ids=["ids", "text", "huge text", "empty", "unknown id", "number"],
)
def test_one_bad_prompt_refuses_the_request_and_is_named(server, prompt, code):
    error = server.refusal("/v1/logits", prompts=["one", prompt], tokens=["A"])
    assert (error["param"], error["code"]) == ("prompts[1]", code)


def test_a_prompt_may_fill_the_context(server):
    assert server.ask("/v1/logits", prompts=[[5] * 256])["usage"]["prompt_tokens"] == 256


def test_likelihoods_match_plain_transformers(either):
    context = either.tokenizer.encode("The sky is")
    endings = [either.tokenizer.encode(f"The sky is {t}")[len(context) :] for t in ("blue", "é B")]
    items = [
        {"context": "The sky is", "continuations": [" blue", " é B"]},
        {"context": "The sky is ", "continuations": ["blue", "é B"]},
        {"context": context, "continuations": endings},
        {"context": "The sky is", "continuations": endings},
    ]
    expected = [either.plain_total(context, ending) for ending in endings]
    for result in either.ask("/v1/likelihoods", items=items)["results"]:
        assert result["logprobs"] == pytest.approx(expected, abs=1e-4)
        assert result["tokens"] == [len(ending) for ending in endings]
        assert result["prompt_tokens"] == len(context)


def test_an_empty_context_is_conditioned_on_one_bos(either):
    ids = plain_ids(either, "one two")
    items = [
        {"context": "", "continuations": ["one two"]},
        {"context": [], "continuations": [ids]},
        {"context": [], "continuations": [[0, *ids]]},
    ]
    for result in either.ask("/v1/likelihoods", items=items)["results"]:
        assert result["logprobs"] == [pytest.approx(either.plain_total([0], ids), abs=1e-4)]


def test_a_continuation_that_merges_into_its_context_is_not_scored_as_certain(servers):
    server = servers["byte_level"]
    context = plain_ids(server, "the foo")
    assert len(plain_ids(server, "the food")) <= len(context)
    items = [{"context": "the foo", "continuations": ["d"]}]
    [result] = server.ask("/v1/likelihoods", items=items)["results"]
    expected = server.plain_total(context, plain_ids(server, "d"))
    assert result["logprobs"] == [pytest.approx(expected, abs=1e-4)]


@pytest.mark.parametrize("continuation", ["", [], [5] * 256])
def test_a_bad_continuation_is_named(server, continuation):
    good = " two" if isinstance(continuation, str) else [5]
    items = [{"context": "one", "continuations": [good, continuation]}]
    assert server.refusal("/v1/likelihoods", items=items)["param"] == "items[0].continuations[1]"


def test_text_and_id_continuations_are_not_mixed_since_they_split_differently(server):
    items = [{"context": "The sky is ", "continuations": ["blue", [5]]}]
    assert server.refusal("/v1/likelihoods", items=items)["param"] == "items[0].continuations"


def test_webui_logits_are_probabilities_by_vocabulary_piece(either):
    best = either.plain_logprobs(either.tokenizer.encode("one"))[-1].exp().topk(5)
    pieces = either.tokenizer.convert_ids_to_tokens(best.indices.tolist())
    expected = {p: v for p, v in zip(pieces, best.values.tolist(), strict=True) if p is not None}
    reply = either.ask("/v1/internal/logits", prompt="one", top_logits=5, use_samplers=False)
    assert reply == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("outcome", [math.nan, JobError("out of memory")])
def test_a_failed_job_is_an_error_and_never_a_number(scripted, outcome):
    server = scripted()
    server.engine.script = [outcome]
    assert server.refusal("/v1/logits", 422, prompts=["one"], tokens=["A"])["code"] == "job_failed"


def test_an_impossible_token_is_not_confused_with_a_missing_one(scripted):
    server = scripted()
    server.engine.script = [-math.inf]
    [result] = server.ask("/v1/logits", prompts=["one"], tokens=["A"])["results"]
    assert result["logprobs"] == [-9999.0]
