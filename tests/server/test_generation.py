import copy
from collections import Counter

import pytest
import torch

from quizharness_server.jobs import JobError

COMPLETIONS, CHAT = "/v1/completions", "/v1/chat/completions"
USER = {"role": "user", "content": "one"}


def texts(reply):
    return [choice["text"] for choice in reply["choices"]]


def writing(server, text):
    server.engine.script = server.tokenizer.encode(text)
    return server


def test_greedy_tokens_are_those_of_plain_transformers(either):
    prompts = ["The sky is", "one two three one"]
    reply = either.ask(
        COMPLETIONS, prompt=prompts, max_tokens=6, temperature=0, logprobs=0, ignore_eos=True
    )
    for prompt, choice in zip(prompts, reply["choices"], strict=True):
        ids, expected = either.tokenizer.encode(prompt), []
        for _ in range(6):
            best = either.plain_logprobs(ids)[-1].max(0)
            ids.append(int(best.indices))
            expected.append(float(best.values))
        assert choice["logprobs"]["token_logprobs"] == pytest.approx(expected, abs=1e-4)
        assert choice["finish_reason"] == "length"
    assert reply["usage"]["completion_tokens"] == 12


@pytest.mark.parametrize("top", [0, 3])
def test_one_token_read_off_the_scores_equals_one_generated(server, top):
    body = {"prompt": "The sky", "temperature": 0, "logprobs": top}
    [short] = server.ask(COMPLETIONS, max_tokens=1, **body)["choices"]
    [long] = server.ask(COMPLETIONS, max_tokens=2, **body)["choices"]
    assert short["logprobs"]["tokens"] == long["logprobs"]["tokens"][:1]
    [alternatives] = short["logprobs"]["top_logprobs"]
    assert alternatives == pytest.approx(long["logprobs"]["top_logprobs"][0], abs=1e-4)
    assert len(alternatives) == max(top, 1)


def test_echo_gives_what_lm_eval_slices(server):
    prompts = [[7, 8, 9, 10], [7]]
    reply = server.ask(
        COMPLETIONS, prompt=prompts, max_tokens=1, temperature=0, logprobs=1, echo=True, seed=1234
    )
    for ids, choice in zip(prompts, reply["choices"], strict=True):
        plain = server.plain_logprobs(ids)
        expected = [float(plain[at, i]) for at, i in enumerate(ids[1:])] + [float(plain[-1].max())]
        first, *values = choice["logprobs"]["token_logprobs"]
        none, *tops = choice["logprobs"]["top_logprobs"]
        assert first is none is None
        assert values == pytest.approx(expected, abs=1e-4)
        best = [max(top.values()) for top in tops]
        assert best == pytest.approx(plain.max(-1).values.tolist(), abs=1e-4)
        assert values[-1] == best[-1]


def test_echo_with_no_alternatives_lists_only_the_tokens_themselves(server):
    body = {"prompt": [7, 8, 9], "max_tokens": 1, "temperature": 0, "logprobs": 0, "echo": True}
    [choice] = server.ask(COMPLETIONS, **body)["choices"]
    logprobs = choice["logprobs"]
    assert [token for top in logprobs["top_logprobs"][1:] for token in top] == logprobs["tokens"][
        1:
    ]


def test_echo_offsets_point_into_the_text(either):
    [choice] = either.ask(COMPLETIONS, prompt="one é two", max_tokens=0, echo=True, logprobs=0)[
        "choices"
    ]
    assert (choice["text"], choice["finish_reason"]) == ("one é two", "length")
    offsets = choice["logprobs"]["text_offset"]
    assert offsets[0] == 0
    assert offsets[-4:] == [3, 4, 4, 5]


def test_samples_follow_the_tempered_distribution(server):
    logprobs = server.plain_logprobs(server.tokenizer.encode("one"))[-1]
    expected = float(torch.softmax(logprobs / 0.4, -1).max())
    reply = server.ask(
        COMPLETIONS, prompt="one", max_tokens=1, n=128, temperature=0.4, seed=3, logprobs=0
    )
    drawn = Counter(round(c["logprobs"]["token_logprobs"][0], 3) for c in reply["choices"])
    assert max(drawn) == pytest.approx(logprobs.max().item(), abs=1e-3)
    assert drawn[max(drawn)] / 128 == pytest.approx(expected, abs=0.13)


def test_a_seed_repeats_its_samples_in_any_batch_and_shares_none_with_the_next(server):
    def sample(prompt, seed):
        return texts(server.ask(COMPLETIONS, prompt=prompt, n=3, seed=seed, ignore_eos=True))

    alone = sample("one", 1)
    assert sample(["two three", "one"], 1)[3:] == alone
    assert len({*alone, *sample("one", 2)}) == 6


@pytest.mark.parametrize("setting", [{"top_p": 1e-9}, {"top_k": 1}, {"temperature": 1e-300}])
def test_extreme_settings_are_greedy(server, setting):
    greedy = server.ask(COMPLETIONS, prompt="one", temperature=0)
    assert texts(server.ask(COMPLETIONS, prompt="one", **setting)) == texts(greedy)


def test_bias_and_penalties_reach_the_sampler_and_leave_logprobs_raw(server):
    ids = server.tokenizer.encode("one two")
    body = {"prompt": "one", "temperature": 0, "logit_bias": {ids[-1]: 100}, "logprobs": 0}
    [choice] = server.ask(COMPLETIONS, max_tokens=1, **body)["choices"]
    assert choice["text"] == " two"
    raw = server.plain_logprobs(ids)[-2, ids[-1]].item()
    assert choice["logprobs"]["token_logprobs"] == [pytest.approx(raw, abs=1e-4)]
    body |= {"max_tokens": 80}
    assert texts(server.ask(COMPLETIONS, **body)) == [" two" * 80]
    assert texts(server.ask(COMPLETIONS, frequency_penalty=2, **body)) != [" two" * 80]


@pytest.mark.parametrize(
    ("script", "stop", "text", "finish"),
    [
        ("one two three</s>", [], "one two three", "stop"),
        ("one two three</s>", "o th", "one tw", "stop"),
        ("one two three</s>", ["three", "e t"], "on", "stop"),
        ("one two</s>", "two three", "one two", "stop"),
        ("one 😀 two</s>", "😀", "one ", "stop"),
        ("one<|turn|> two</s>", [], "one two", "stop"),
        ("one<|turn|> two</s>", "<|turn|> t", "one", "stop"),
        (" one" * 16, " one two", " one" * 16, "length"),
    ],
)
def test_stop_strings_whole_and_streamed(scripted, script, stop, text, finish):
    server = writing(scripted(), script)
    [choice] = server.ask(COMPLETIONS, prompt="A", stop=stop)["choices"]
    assert (choice["text"], choice["finish_reason"]) == (text, finish)
    *chunks, done = server.events(COMPLETIONS, prompt="A", stop=stop)
    assert "".join(texts(chunk)[0] for chunk in chunks) == text
    finishes = [chunk["choices"][0]["finish_reason"] for chunk in chunks]
    assert (finishes, done) == ([None] * (len(chunks) - 1) + [finish], "[DONE]")
    assert server.engine.open_calls == 0


def test_an_end_token_has_a_logprob_and_no_text(scripted):
    [choice] = writing(scripted(), "</s>").ask(COMPLETIONS, prompt="A", logprobs=1)["choices"]
    assert (choice["text"], choice["logprobs"]["tokens"]) == ("", ["</s>"])


def test_a_failure_in_mid_stream_ends_it_with_an_error(scripted):
    server = scripted()
    server.engine.script = [40, JobError("out of memory")]
    assert server.events(COMPLETIONS, prompt="A")[-1]["error"]["message"] == "out of memory"
    assert server.refusal(COMPLETIONS, 422, prompt="A")["code"] == "job_failed"


def test_prompt_and_reply_must_fit_the_context_together(server):
    assert server.ask(COMPLETIONS, prompt=[5] * 254, max_tokens=2)["choices"]
    error = server.refusal(COMPLETIONS, prompt=[[5], [5] * 255], max_tokens=2)
    assert (error["param"], error["code"]) == ("prompt[1]", "context_length_exceeded")


def test_chat_without_a_limit_writes_to_the_end_of_the_context(server):
    assert server.ask(CHAT, messages=[USER], ignore_eos=True)["usage"]["total_tokens"] == 256


PREFILL = [USER, {"role": "assistant", "content": "A"}]


@pytest.mark.parametrize(
    ("body", "ending"),
    [
        ({"messages": [USER]}, "one</s><|turn|>assistant:"),
        ({"messages": PREFILL}, "assistant: A"),
        ({"messages": PREFILL, "continue_final_message": False}, "A</s><|turn|>assistant:"),
        ({"messages": PREFILL, "add_generation_prompt": True}, "A</s><|turn|>assistant:"),
        ({"messages": [USER], "add_generation_prompt": False}, "one</s>"),
        ({"messages": [USER], "reasoning_effort": "none"}, "assistant: Answer:"),
        ({"messages": [USER], "chat_template_kwargs": {"enable_thinking": False}}, " Answer:"),
        ({"messages": [USER | {"content": "{{ 1 + 1 }}"}]}, "{{ 1 + 1 }}</s><|turn|>assistant:"),
    ],
)
def test_how_a_chat_prompt_ends(server, body, ending):
    assert server.ask("/v1/internal/chat-prompt", **body)["prompt"].endswith(ending)


@pytest.mark.parametrize(
    ("change", "param"),
    [
        ({"tools": [{"type": "function"}]}, "tools"),
        ({"response_format": {"type": "json_object"}}, "response_format"),
        ({"repetition_penalty": 1.1}, "repetition_penalty"),
        ({"mirostat": 1}, "mirostat"),
        ({"reasoning_effort": "high"}, "reasoning_effort"),
        ({"top_logprobs": 2}, "top_logprobs"),
        ({"max_tokens": 1, "max_completion_tokens": 2}, "max_tokens"),
        ({"temperature": "1"}, "temperature"),
        ({"stop": [""]}, "stop[0]"),
        ({"logit_bias": {"99999": 1}}, "logit_bias"),
        ({"chat_template_kwargs": {"chat_template": "x"}}, "chat_template_kwargs.chat_template"),
        ({"continue_final_message": True, "add_generation_prompt": True}, "messages"),
        ({"messages": [USER, {"role": "system", "content": "x"}]}, "messages"),
        ({"messages": [{"role": "tool", "content": "x"}]}, "messages[0].role"),
        ({"messages": [USER | {"content": [{"type": "file"}]}]}, "messages[0].content[0]"),
    ],
)
def test_what_cannot_be_honoured_is_refused(server, change, param):
    assert server.refusal(CHAT, **{"messages": [USER]} | change)["param"] == param


def test_neutral_and_null_values_are_accepted(server):
    neutral = {"tools": [], "response_format": {"type": "text"}, "audio": None, "stop": None}
    assert server.ask(CHAT, messages=[USER], max_tokens=1, **neutral)["choices"]


def test_a_base_model_has_no_chat(scripted, tiny_models):
    loaded = copy.deepcopy(tiny_models["byte_level"])
    loaded.tokenizer.chat_template = None
    server = scripted(loaded)
    assert server.get("/v1/internal/model/info").json()["chat_template"] is None
    assert server.refusal(CHAT, messages=[USER])["code"] == "no_chat_template"
