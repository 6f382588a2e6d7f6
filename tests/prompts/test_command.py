import json
from pathlib import Path

import pytest

from quizharness.backends.base import Endpoint
from quizharness.prompts.catalogue import Catalogue
from quizharness.prompts.check import check_template
from quizharness.prompts.derive import derive_family
from quizharness.prompts.family import Family
from quizharness.prompts.sources import parse_source
from quizharness.testing import FakeEndpoint

UNKNOWN = (
    "{{ bos_token }}{% if messages[0].role != 'system' %}<sys>Be kind.<eot>\n{% endif %}"
    "{% for m in messages %}{% if m.tool_calls %}?{% endif %}"
    "<{{ m.role[:3] }}>{{ m.content | trim }}<eot>\n{% endfor %}"
    "{% if add_generation_prompt %}<ass>{% endif %}"
)
NUMBERED = "{% for m in messages %}{{ loop.index }}{{ m.name }}: {{ m.content }}\n{% endfor %}"
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def model(write):
    def make(template):
        config = {"chat_template": template, "bos_token": {"content": "<go>"}, "eos_token": "<eot>"}
        write("Novel-3B-Chat/tokenizer_config.json", json.dumps(config))
        return "Novel-3B-Chat"

    return make


def test_list(templates, write):
    write("t/mine.jinja", "---\ndescription: All mine\nextends: chatml\n---\n")
    status, out, _ = templates("list", "--promptdir", "t")
    assert status == 0
    assert all(word in out for word in ("llama3.1", "All mine", "paraphrase-5", "digits"))


def test_which_says_why(templates, model):
    assert templates("which", "qwen2.5:7b")[1].startswith(
        "qwen2.5: the model's name matches 'qwen2.5*instruct'"
    )
    assert templates("which", model(UNKNOWN))[1].startswith("server: the model's own")
    status, _, error = templates("which", "nameless")
    assert status == 2
    assert "templates new" in error


def test_show_makes_whitespace_and_tokens_visible(templates):
    out = templates("show", "llama2", "--layout", "mmlu")[1]
    assert "⟦<s>⟧⟦[INST]⟧·The·following" in out
    assert "↵\n" in out
    assert "⟦[/INST]⟧·Answer:∎" in out
    with FakeEndpoint("vllm") as fake:
        assert "⟦<|im_start|>⟧│" in templates("show", "chatml", "--api", fake.url)[1]


@pytest.mark.parametrize(("template", "simplified"), [(UNKNOWN, True), (NUMBERED, False)])
def test_new_gives_a_file_that_is_chosen_and_passes_check(templates, model, template, simplified):
    folder = model(template)
    assert templates("new", "novel", "--from", folder)[:2] == (0, "templates/novel.jinja\n")
    text = Path("templates/novel.jinja").read_text()
    assert ("system: Be kind." in text, template not in text) == (simplified, simplified)
    own = ("--promptdir", "templates")
    assert templates("check", "novel", "--model", folder, *own)[0] == 0
    assert templates("which", "novel-7b-chat.Q4_K_M.gguf", *own)[1].startswith("novel: ")
    assert templates("which", "Novel-3B", *own)[0] == 2


def test_new_keeps_to_its_folder_and_overwrites_nothing(templates, model, write):
    write("templates/novel.jinja", "mine")
    assert "already exists" in templates("new", "novel", "--from", model(UNKNOWN))[2]
    assert "cannot name" in templates("new", "../x", "--from", model(UNKNOWN))[2]
    assert Path("templates/novel.jinja").read_text() == "mine"


def test_new_from_a_server(templates, write):
    with FakeEndpoint("llama-server") as fake:
        assert templates("new", "served", "--from", fake.url)[0] == 0
        assert templates("check", "templates/served.jinja", "--api", fake.url)[0] == 0


@pytest.mark.parametrize("name", ["llama2", "llama4", "gemma", "gpt-oss", "deepseek-v2", "vicuna"])
def test_deriving_keeps_a_format_whole(name):
    body = Catalogue().family(name).body.text
    endpoint = Endpoint("m", chat_template=body, bos_token="<s>", eos_token="</s>")
    derived = Family(parse_source(derive_family("x", endpoint), Path("x.jinja")), endpoint)
    assert [each.same for each in check_template(derived, endpoint)] == [True] * 6


def test_check_points_at_the_first_difference(templates, model, write):
    write("x.jinja", "---\nstrict: false\n---\n" + UNKNOWN.replace("<ass>", "\n<ass> "))
    status, out, _ = templates("check", "x.jinja", "--model", model(UNKNOWN))
    *_, place, written, expected, pointer = out.splitlines()
    assert status == 3
    assert "with one question, at line 5, column 6" in place
    assert (written[pointer.index("^") :], expected[pointer.index("^") :]) == (' "', '"')


def test_check_needs_something_to_compare_with(templates, model):
    status, _, error = templates("check", "chatml", "--model", model(None))
    assert status == 2
    assert "nothing to compare with" in error


def test_rank_puts_first_the_markup_in_which_the_model_knows_the_answers(templates):
    def respondent(shown):
        knows = "<start_of_turn>" in shown.prompt
        return [9 if (option == "Mars") == knows else 1 for option in shown.options]

    with FakeEndpoint("vllm", respondent) as fake:
        names = ("chatml", "smollm", "gemma")
        out = templates("rank", *names, "--api", fake.url, "--limit", "1", "--json")[1]
    trials = json.loads(out)
    assert [(each["templates"], each["accuracy"]) for each in trials] == [
        (["gemma"], 1),
        (["chatml", "smollm"], 0),
    ]
    assert trials[0]["label_mass"] == pytest.approx(0.99, abs=0.01)


@pytest.mark.model
def test_smollm2_is_checked_against_its_real_files(templates):
    assert templates("check", "--model", SMOLLM)[0] == 0
    assert templates("check", "chatml", "--model", SMOLLM)[0] == 3
