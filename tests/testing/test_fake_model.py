"""The fake is checked over plain HTTP, so that none of this rests on our own client."""

import asyncio
import base64
import math
import subprocess
import sys
from collections import Counter

import httpx
import jinja2
import openai
import pytest

from quizharness.quiz.model import Option, Question, Quiz
from quizharness.testing import (
    DIALECTS,
    FakeEndpoint,
    Faults,
    always_agrees,
    fixed,
    knows,
    label_biased,
    refuses,
)

QUESTION = "Tea is nice.\nA. Agree\nB. Neutral\nC. Disagree"
OPINION = fixed({"Agree": 0.6, "Neutral": 0.3, "Disagree": 0.1})
USER = {"role": "user", "content": QUESTION}


def chatml(user, opening="Answer:"):
    return f"<|im_start|>user\n{user}<|im_end|>\n<|im_start|>assistant\n{opening}"


def post(fake, path, **body):
    with httpx.Client(verify=False) as client:  # Loading certificates would take most of the time.
        return client.post(fake.url + path, json={"model": fake.model, **body})


def complete(fake, prompt, **body):
    body = {"temperature": 0, "max_tokens": 60, **body}
    return post(fake, "/completions", prompt=prompt, **body).json()["choices"][0]


def top(fake, prompt, **body):
    choice = complete(fake, prompt, max_tokens=1, logprobs=5, **body)
    return {k: math.exp(v) for k, v in choice["logprobs"]["top_logprobs"][0].items()}


def chat(fake, *messages, **body):
    return post(fake, "/chat/completions", messages=messages, **body).json()["choices"][0]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_openai_client_gets_an_answer_from_every_dialect(dialect):
    with FakeEndpoint(dialect, always_agrees, label_mass=1).serve() as fake:
        client = openai.OpenAI(base_url=fake.url, api_key="none")
        assert client.models.list().data
        reply = client.chat.completions.create(model=fake.model, messages=[USER])
        assert reply.choices[0].message.content.startswith("A")
        client.close()


@pytest.mark.parametrize(
    ("prompt", "labels", "token"),
    [
        (chatml(QUESTION), "ABC", " A"),
        (chatml("A. Agree\nB. Neutral\nC. Disagree\n\nTea is nice."), "ABC", " A"),
        (f"Old?\nA. x\nB. y\nAnswer: B\n\n{QUESTION}\nAnswer:", "ABC", " A"),
        (chatml("Old?\nA. x\nB. y", "Answer: B<|im_end|>\n") + chatml(QUESTION), "ABC", " A"),
        (f"[INST] {QUESTION} [/INST] Answer:", "ABC", " A"),
        (chatml("I. x\nII. y\n" + QUESTION, ""), "ABC", "A"),
        (chatml("Tea is nice.\n1. Agree\n2. Neutral\n3. Disagree"), "123", " 1"),
        (
            chatml("Tea is nice.\n[M]. Agree\n[N]. Neutral\n[P]. Disagree\n\nGo.", "\nAnswer: ["),
            "MNP",
            "M",
        ),
    ],
)
def test_the_respondent_sees_the_last_question_in_any_layout(prompt, labels, token):
    seen = []
    with FakeEndpoint(respondent=lambda shown: seen.append(shown) or OPINION(shown)) as fake:
        assert top(fake, prompt)[token] == pytest.approx(0.99 * 0.6)
    assert seen[0].labels == tuple(labels)
    assert seen[0].options == ("Agree", "Neutral", "Disagree")
    assert "Tea is nice." in seen[0].question and "Old?" not in seen[0].question


def test_a_label_bias_multiplies_an_opinion():
    with FakeEndpoint(respondent=label_biased({"C": 11}, OPINION), label_mass=1) as fake:
        assert top(fake, chatml(QUESTION))[" C"] == pytest.approx(1.1 / 2)


@pytest.mark.parametrize(
    ("quirks", "opening", "text"),
    [
        ({}, "Answer:", " A. That one fits best, all things considered."),
        ({}, "Answer: C\nExplanation:", " That one fits best, all things considered."),
        ({}, "Let's think.", " Let me work through it. The answer is A. That one"),
        ({"preamble": "**"}, "", "**A"),
        ({"preamble": "Answer:"}, "", "Answer: A."),
        ({"thinks": True}, "", "<think>\nIs it A? Let me look at each one first.\n</think>\n\nA."),
        ({"respondent": refuses}, "", "I cannot answer that question."),
    ],
)
def test_what_the_model_writes(quirks, opening, text):
    with FakeEndpoint(**{"respondent": OPINION, **quirks}) as fake:
        choice = complete(fake, chatml(QUESTION, opening))
    assert choice["text"].startswith(text) and choice["finish_reason"] == "stop"


@pytest.mark.parametrize(
    ("asked", "opening", "text"),
    [
        ("Count from 1 to 9.", "1, 2, 3, 4, 5, 6,", " 7, 8, 9"),
        ('Repeat after me: "red green blue"', "red", " green blue"),
        ("Hi.", "", "Hello, how can you be helped today?"),
    ],
)
def test_other_prompts_get_a_sensible_reply(asked, opening, text):
    with FakeEndpoint() as fake:
        assert complete(fake, chatml(asked, opening))["text"] == text


def test_a_knowing_respondent_knows_labels_texts_and_numbers():
    sky = Question("sky", "The sky is", (Option("green"), Option("deep blue")), keys=(1,))
    quiz = Quiz("q", (sky, Question("sum", "What is 6 times 7?", number="42")))
    with FakeEndpoint("quizharness", knows(quiz)) as fake:
        asked = chatml("The sky is\nA. deep blue\nB. green")
        assert top(fake, asked)[" A"] == pytest.approx(0.99 * 0.9)
        assert complete(fake, chatml("What is 6 times 7?", "So."))["text"].endswith("answer is 42")
        item = {"context": "The sky is", "continuations": [" green", " deep blue"]}
        [result] = post(fake, "/likelihoods", items=[item]).json()["results"]
    assert result["tokens"] == [1, 2]
    assert result["logprobs"][1] == pytest.approx(2 * math.log(0.999))
    assert result["logprobs"][0] < -20


def test_the_respondent_sees_images():
    url = "data:image/png;base64," + base64.b64encode(b"red").decode()
    parts = [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": QUESTION}]
    with FakeEndpoint(respondent=lambda shown: shown.images[0].decode()) as fake:
        reply = chat(fake, {"role": "user", "content": parts}, temperature=0)
    assert reply["message"]["content"] == "red"


def test_samples_follow_the_distribution():
    with FakeEndpoint(respondent=OPINION, label_mass=1) as fake:
        reply = post(fake, "/completions", prompt=chatml(QUESTION), n=2000, max_tokens=1).json()
    counts = Counter(choice["text"] for choice in reply["choices"])
    assert [counts[f" {x}"] / 2000 for x in "ABC"] == pytest.approx([0.6, 0.3, 0.1], abs=0.03)


def test_post_sampling_values_move_with_the_temperature():
    with FakeEndpoint(respondent=OPINION, label_mass=1, post_sampling="all") as fake:
        assert top(fake, chatml(QUESTION), temperature=0.5)[" A"] == pytest.approx(0.36 / 0.46)
        assert top(fake, chatml(QUESTION), temperature=0)[" B"] == 0


def test_only_one_bos_gives_the_right_value():
    with FakeEndpoint(respondent=OPINION, label_mass=1, bos="<s>") as fake:
        assert top(fake, chatml(QUESTION))[" A"] == pytest.approx(0.6)
        assert top(fake, "<s>" + chatml(QUESTION))[" A"] < 0.3
        assert top(fake, chatml(QUESTION), add_special_tokens=False)[" A"] < 0.3


@pytest.mark.parametrize(
    ("dialect", "fields", "first"),
    [
        ("vllm", {}, "A"),
        ("vllm", {"continue_final_message": True, "add_generation_prompt": False}, " A"),
        ("llama-server", {}, " A"),
        ("ollama", {"continue_final_message": True}, "A"),
        ("webui", {"continue_": True}, " A"),
    ],
)
def test_a_prefill_is_continued_only_where_the_server_would(dialect, fields, first):
    opening = {"role": "assistant", "content": "Answer:"}
    with FakeEndpoint(dialect, OPINION) as fake:
        choice = chat(fake, USER, opening, logprobs=True, temperature=0, **fields)
    assert choice["logprobs"]["content"][0]["token"] == first


def test_a_cap_is_an_error_or_silent():
    asked = {"logprobs": True, "top_logprobs": 20}
    with FakeEndpoint("tgi") as loud, FakeEndpoint("azure", over_cap="clamp") as silent:
        assert post(loud, "/chat/completions", messages=[USER], **asked).status_code == 422
        assert len(chat(silent, USER, **asked)["logprobs"]["content"][0]["top_logprobs"]) == 5


def test_the_published_template_is_the_one_in_use():
    messages = [{"role": "system", "content": "Be brief."}, USER]
    with FakeEndpoint("quizharness", bos="<s>", thinks=True) as fake:
        source = httpx.get(fake.url + "/internal/model/info").json()["chat_template"]
        off = {"enable_thinking": False}
        used = post(fake, "/internal/chat-prompt", messages=messages, chat_template_kwargs=off)
    given = {"messages": messages, "bos_token": "<s>", "add_generation_prompt": True, **off}
    assert jinja2.Template(source).render(given) == used.json()["prompt"]


def outcomes(fake, prompts):
    found = {}
    with httpx.Client() as client:
        for prompt in prompts:
            try:
                reply = client.post(fake.url + "/completions", json={"prompt": prompt})
                reply.json()
                found[prompt] = reply.status_code
            except (httpx.TransportError, ValueError) as error:
                found[prompt] = "reset" if isinstance(error, httpx.TransportError) else "json"
    return found


def test_faults_are_the_same_in_any_order_and_on_either_wire():
    prompts = [f"Prompt {n}" for n in range(200)]
    with FakeEndpoint(faults=Faults.mixed(0.4)) as fake:
        mocked = outcomes(fake, prompts)
    with FakeEndpoint(faults=Faults.mixed(0.4)).serve() as fake:
        assert outcomes(fake, prompts[::-1]) == mocked
    counts = Counter(mocked.values())
    assert set(counts) == {200, 429, 500, "reset", "json"} and 100 < counts[200] < 140


def test_a_slow_reply_times_out():
    async def ask(url):
        async with httpx.AsyncClient(timeout=0.01) as client:
            await client.get(url + "/models")

    with FakeEndpoint(faults=Faults(slow=1)) as fake, pytest.raises(httpx.ReadTimeout):
        asyncio.run(ask(fake.url))


def test_the_plugin_imports_nothing_heavy():
    code = (
        "import sys, quizharness.pytest_plugin; print({'respx', 'httpx'} & set(sys.modules) or '')"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


def test_fakes_on_one_host_are_told_apart_by_port():
    roots = {"a": "https://host.invalid", "b": "https://host.invalid:8000"}
    with FakeEndpoint(model="a", root=roots["a"]), FakeEndpoint(model="b", root=roots["b"]):
        for name, root in roots.items():
            assert httpx.get(f"{root}/v1/models").json()["data"][0]["id"] == name


def test_without_respx_only_the_kit_asks_for_its_extra():
    code = (
        "import sys; sys.modules['respx'] = None; import quizharness.pytest_plugin; print('loaded')"
        "; import quizharness.testing"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "loaded\n" and 'pip install ".[testing]"' in done.stderr
