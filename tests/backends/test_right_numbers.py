"""However a server bends its replies, the result is the right number or a clear refusal."""

import math
from dataclasses import replace

import pytest

from quizharness.backends import labels
from quizharness.backends.endpoint import describe
from quizharness.backends.shapes import Generation, make_step, parse_steps
from quizharness.errors import EndpointError
from quizharness.prompts.prompt import Message, Prompt
from quizharness.readings import Failure, Reply, Usage
from quizharness.testing import fixed

RAW = ["quizharness", "vllm", "sglang", "webui", "llama-server", "ollama", "together"]


def read(*steps, opening="Answer:", names="AB"):
    """Each step is its written token, then (token, probability) pairs."""
    made = [make_step(token, [(t, math.log(p)) for t, p in top]) for token, *top in steps]
    return labels.read(made, Prompt((), opening, labels=tuple(names)), False, Usage())


def masses(reading):
    return [None if value is None else round(math.exp(value), 9) for value in reading.values]


@pytest.mark.parametrize("missing", ["null", "absent"])
def test_missing_logprobs_lead_to_the_route_that_has_them_or_to_none(bench, missing):
    with bench.fake("together", completion_logprobs=missing, top_k_cap=None) as server:
        assert bench.probe(server.url).route == "chat"
    with bench.fake("vllm", completion_logprobs=missing) as server:
        assert bench.read(server.url).masses == bench.truth
    with bench.fake("vllm", completion_logprobs=missing, chat_logprobs=missing) as server:
        assert bench.probe(server.url).logprobs is None
        with pytest.raises(EndpointError, match="no logprobs"):
            bench.read(server.url)


@pytest.mark.parametrize("route", ["raw", "chat"])
@pytest.mark.parametrize("fake", ["vllm", "llama-server"])
def test_either_shape_is_read_on_either_route(bench, fake, route):
    with bench.fake(fake, completion_logprobs="content", chat_logprobs="lists") as server:
        assert bench.read(server.url, route=route).masses == bench.truth


@pytest.mark.parametrize("spelling", ["text", "bpe", "sentencepiece", "stripped"])
@pytest.mark.parametrize("fake", ["vllm", "llama-server", "openai"])
def test_a_labels_spellings_are_summed(bench, fake, spelling):
    with bench.fake(fake, spelling=spelling, other_spelling=0.25) as server:
        assert bench.read(server.url).masses == bench.truth


@pytest.mark.parametrize(
    ("fake", "spelling", "share"),
    [("quizharness", "text", 0.75), ("llama-server", "bpe", 0.75), ("llama-server", "stripped", 1)],
)
def test_an_exact_spelling_counts_only_the_token_that_follows_the_opening(
    bench, fake, spelling, share
):
    async def work(backend):
        return await backend.read_labels(
            [replace(bench.prompt(backend.endpoint), exact_spelling=True)]
        )

    with bench.fake(fake, spelling=spelling, other_spelling=0.25) as server:
        (reading,) = bench.using(server.url, work)
    assert [math.exp(value) / share for value in reading.values] == bench.truth


def test_only_the_label_itself_counts():
    top = [("<0x41>", 0.1), (" A", 0.2), (" a", 0.3), (" An", 0.1), ("AB", 0.1), ("ĠB", 0.1)]
    assert masses(read((" a", *top))) == [0.3, 0.1]


def test_one_token_listed_twice_counts_once():
    assert masses(read((" A", (" A", 0.7), (" A", 0.7), (" B", 0.2)))) == [0.7, 0.2]
    listed = [{"id": 7, "token": " A", "logprob": -2.0}] * 2
    (step,) = parse_steps({"content": [{"token": " A", "logprob": -2.0, "top_logprobs": listed}]})
    assert step.top == ((" A", -2.0),)


def test_a_server_whose_spellings_overwrite_each_other_is_not_believed(bench):
    with bench.fake("together", spelling="stripped", other_spelling=0.25) as server:
        found = bench.probe(server.url, dialect="together")
    assert found.logprobs is None
    assert "spells different tokens alike" in found.details["no logprobs"]


@pytest.mark.parametrize("sentinel", [-9999.0, -3.4028234663852886e38, -math.inf])
def test_a_sentinel_is_a_bound_and_not_a_value(sentinel):
    step = make_step(" A", [(" A", math.log(0.9)), (" The", math.log(0.07)), (" B", sentinel)])
    reading = labels.read([step], Prompt((), "Answer:", labels=("A", "B")), False, Usage())
    assert masses(reading) == [0.9, None]
    assert math.exp(reading.bound) == pytest.approx(0.03)


@pytest.mark.parametrize("over_cap", ["error", "clamp"])
def test_labels_beyond_a_cap_of_five_are_bounded(bench, over_cap):
    weights = dict(zip("uvwxyz", [20, 15, 10, 3, 1.5, 0.5], strict=True))
    quirks = {"top_k_cap": 5, "over_cap": over_cap, "label_mass": 0.999}
    with bench.fake("openai", fixed(weights), **quirks) as server:
        asked = bench.read(server.url, {"options": weights, "labels": "ABCDEF"})
    assert asked.endpoint.top_k == 5
    assert asked.masses[:5] == pytest.approx([0.999 * w / 50 for w in [20, 15, 10, 3, 1.5]])
    assert asked.masses[5] is None
    assert 0.999 * 0.01 <= math.exp(asked.reading.bound) <= 0.011


def test_a_sampled_token_from_outside_the_top_k_does_not_tighten_the_bound():
    reading = read((" rare", (" A", 0.5), (" The", 0.2), (" rare", 0.0001)))
    assert math.exp(reading.bound) == pytest.approx(0.2)


@pytest.mark.parametrize("post_sampling", ["temperature", "all"])
@pytest.mark.parametrize("fake", ["vllm", "sglang", "llama-server", "tgi", "deepseek", "openai"])
def test_sampling_settings_do_not_bend_the_values(bench, fake, post_sampling):
    defaults = {"temperature": 0.5} | ({} if fake in ("tgi", "deepseek") else {"top_p": 0.6})
    with bench.fake(fake, post_sampling=post_sampling, defaults=defaults) as server:
        asked = bench.read(server.url)
    assert asked.masses == bench.truth
    assert asked.endpoint.post_sampling == (post_sampling == "all")


def test_a_strangers_min_p_is_turned_off_once_settings_are_seen_to_matter(bench):
    with bench.fake("together", post_sampling="all", defaults={"min_p": 0.5}) as server:
        asked = bench.read(server.url, dialect="generic")
    assert asked.masses == bench.truth


def test_values_collapsed_onto_one_token_are_not_probabilities(bench):
    quirks = {"post_sampling": "all", "ignored": ("temperature",), "defaults": {"temperature": 0}}
    with bench.fake("deepseek", **quirks) as server:
        assert "one token all the probability" in bench.probe(server.url).details["no logprobs"]


def test_a_refused_temperature_is_said_aloud(bench):
    with bench.fake("openai", refused=("temperature",)) as server:
        assert "temperature: refused" in describe(bench.probe(server.url))


def test_logits_in_the_logprob_fields_are_not_believed(bench):
    with bench.fake("vllm", logits=True) as server:
        assert bench.probe(server.url).logprobs is None


@pytest.mark.parametrize("prefill", ["ignored", "refused", "automatic"])
def test_a_prefill_is_used_only_where_it_is_seen_to_work(bench, prefill):
    with bench.fake("llama-server", prefill=prefill) as server:
        asked = bench.read(server.url, route="chat")
    assert asked.endpoint.prefill == (prefill == "automatic")
    assert asked.masses == bench.truth


@pytest.mark.parametrize("preamble", ["**", "Answer:", "The answer is", "**Answer:** ("])
def test_the_label_is_read_after_a_lead_in(bench, preamble):
    with bench.fake("openai", preamble=preamble) as server:
        asked = bench.read(server.url)
    assert asked.masses == bench.truth
    assert asked.reading.lead_in == preamble


@pytest.mark.parametrize("fake", RAW)
def test_markup_after_the_opening_is_followed_too(bench, fake):
    with bench.fake(fake, preamble="Answer: **") as server:
        asked = bench.read(server.url)
    assert asked.masses == bench.truth
    assert asked.reading.lead_in == " **"


def test_a_word_that_is_also_a_label_is_no_answer():
    first = ("I", ("I", 0.9), ("A", 0.05))
    assert masses(read(first, (" cannot", (" cannot", 0.9)), opening="", names="AI")) == [
        0.05,
        None,
    ]
    assert masses(read(first, (".", (".", 0.9)), opening="", names="AI")) == [0.05, 0.9]


@pytest.mark.parametrize(("then", "mass"), [("opper", None), ("because", 0.9), (".", 0.9)])
def test_the_first_letter_of_an_options_text_is_not_a_label(then, mass):
    asked = Prompt((Message("user", "A. Copper\nB. Tin\nC. Lead"),), labels=tuple("ABC"))
    first = make_step("C", [("C", math.log(0.9)), ("A", math.log(0.05))])
    reading = labels.read([first, make_step(then, [(then, -0.1)])], asked, False, Usage())
    assert masses(reading) == [0.05, None, mass]


@pytest.mark.parametrize("thoughts", [[], ["B", "?", " é", "<|end|>"]])
@pytest.mark.parametrize(
    "pieces", [["", ""], ["\ufffd", "\ufffd"], ["bytes:\\xc3", "\\xa9"], ["<0xC3>", "<0xA9>"]]
)
def test_an_answer_after_thoughts_is_found_though_a_character_is_split(thoughts, pieces):
    steps = tuple(make_step(token, []) for token in [*thoughts, "B", ".", " Caf", *pieces, "!"])
    found = labels.answer_steps(Generation("B. Café!", steps=steps, thought=True))
    assert found == steps[len(thoughts) :]


def test_a_label_among_rivals_is_an_answer_whatever_follows():
    steps = [("A", ("A", 0.5), ("B", 0.4)), (" cats", (" cats", 0.9))]
    assert masses(read(*steps, opening="")) == [0.5, 0.4]


def test_prose_is_not_searched_for_a_letter():
    steps = [("Vitamin", ("Vitamin", 0.9), ("B", 0.01)), (" A", (" A", 0.99))]
    reading = read(*steps, opening="")
    assert masses(reading) == [None, 0.01]
    assert reading.top[0][0] == "Vitamin"


@pytest.mark.parametrize("fake", ["quizharness", "vllm", "sglang", "llama-server", "openai"])
def test_label_1_never_collects_the_mass_of_10(bench, fake):
    names = [str(number) for number in range(1, 11)]
    with bench.fake(fake, lambda shown: [1] * len(shown.labels)) as server:
        ten, nine = bench.read(
            server.url,
            {"options": names, "labels": names},
            {"options": names[:9], "labels": names[:9]},
        ).results
    assert 'No single token of this model spells the label "10"' in ten.message
    assert [math.exp(value) for value in nine.values] == pytest.approx([0.11] * 9)


@pytest.mark.parametrize(("adds", "written"), [(True, "<s>"), (True, ""), (False, "<s>")])
@pytest.mark.parametrize("fake", RAW)
def test_the_model_gets_exactly_one_bos(bench, fake, adds, written):
    with bench.fake(fake, bos="<s>", adds_bos=adds) as server:
        asked = bench.read(server.url, {"bos": written})
    assert asked.endpoint.adds_bos == adds
    assert asked.masses == bench.truth


def test_a_bos_that_only_the_chat_template_writes_is_reported(bench):
    with bench.fake("vllm", bos="<s>", adds_bos=False) as server:
        assert bench.probe(server.url).bos_token == "<s>"


@pytest.mark.parametrize("repeats", [95, 2000])
@pytest.mark.parametrize(
    ("fake", "quirks"),
    [("ollama", {}), ("ollama", {"ignored": ("truncate",)}), ("openai", {}), ("together", {})],
)
def test_a_prompt_that_is_silently_cut_is_refused(bench, fake, quirks, repeats):
    wordings = [{"question": "Which pet? " * count} for count in (70, repeats, 1)]
    with bench.fake(fake, overflow="cut", context_length=280, **quirks) as server:
        fits, cut, short = bench.read(server.url, *wordings).results
    assert isinstance(cut, Failure) and cut.too_long
    for reading in (fits, short):
        assert [math.exp(value) for value in reading.values] == bench.truth


def test_a_prompt_cut_to_make_room_for_the_reply_is_refused(bench):
    with bench.fake("webui", context_length=120) as server:
        assert bench.write(server.url, max_tokens=110).reading.too_long
        assert bench.write(server.url, max_tokens=30).reading.replies[0].text.startswith(" A.")


@pytest.mark.parametrize("fake", ["vllm", "sglang", "llama-server", "ollama", "webui", "deepseek"])
def test_thinking_is_switched_off(bench, fake):
    with bench.fake(fake, thinks=True, prefill="ignored") as server:
        asked = bench.read(server.url, route="chat")
    assert "thinking" not in asked.endpoint.details
    assert asked.masses == bench.truth


def test_a_strangers_switch_for_thinking_is_found(bench):
    with bench.fake("openai", thinks=True, thinking_switches=("enable_thinking",)) as server:
        assert "thinking" not in bench.probe(server.url).details


@pytest.mark.parametrize("reasoning", ["inline", "hidden", "reasoning", "reasoning_content"])
def test_thinking_that_cannot_be_switched_off_is_let_finish(bench, reasoning):
    with bench.fake("openai", thinks=True, reasoning=reasoning) as server:
        asked, written = bench.read(server.url), bench.write(server.url, max_tokens=2)
    assert asked.endpoint.details["thinking"] == "cannot be switched off"
    assert asked.masses == bench.truth
    assert written.reading.replies[0].text.startswith("A.")


def test_a_lead_in_is_not_mistaken_for_a_dropped_system_prompt(bench):
    with bench.fake("quizharness", preamble="The answer is") as server:
        assert "system role" not in bench.probe(server.url, route="chat").details


def test_refused_parameters_are_replaced_or_left_out(bench, caplog):
    with bench.fake("openai-reasoning", lambda shown: "B") as server:
        assert bench.write(server.url, dialect="openai").reading.replies == (Reply("B"),)
    assert set(server.requests[-1].json) == {
        *("model", "messages", "reasoning_effort", "max_completion_tokens")
    }
    assert "refuses temperature 0" in caplog.text


def test_every_stop_string_applies_though_the_server_takes_four(bench):
    async def write(backend):
        prompt = replace(bench.prompt(backend.endpoint), stop=("1", "2", "3", "4", " fits"))
        return await backend.write([prompt], max_tokens=30)

    with bench.fake("openai") as server:
        (written,) = bench.using(server.url, write, dialect="openai")
    assert written.replies == (Reply("A. That one"),)


@pytest.mark.parametrize("system_role", ["kept", "dropped", "refused"])
@pytest.mark.parametrize("fake", ["quizharness", "vllm", "ollama", "openai", "anthropic"])
def test_the_system_prompt_never_vanishes(bench, fake, system_role):
    seen = []

    def respondent(shown):
        seen.append(shown.prompt)
        return "A"

    async def ask(backend):
        prompt = bench.prompt(backend.endpoint, system="You are a pirate.")
        return await backend.write([prompt], max_tokens=1)

    with bench.fake(fake, respondent, system_role=system_role) as server:
        bench.using(server.url, ask, route="chat")
    turn = (
        "system\nYou are a pirate.<" if system_role == "kept" else "user\nYou are a pirate.\n\nWh"
    )
    assert turn in seen[-1]
