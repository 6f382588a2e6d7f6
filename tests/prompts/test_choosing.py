import json

import pytest

from quizharness.errors import InputError
from quizharness.prompts.catalogue import Catalogue
from quizharness.prompts.matching import matches
from quizharness.prompts.prompter import NoTemplate

NAMES = {
    "meta-llama/Llama-2-7b-chat-hf": "llama2",
    "llama-2-13b-chat.Q4_K_M.gguf": "llama2",
    "llama2:13b": "llama2",
    "meta-llama/Llama-2-7b-hf": "plain",
    "meta-llama/Meta-Llama-3-8B-Instruct": "llama3",
    "meta-llama/Meta-Llama-3-8B": "plain",
    "/models/Meta-Llama-3.1-70B-Instruct-IQ4_XS-00001-of-00002.gguf": "llama3.1",
    "Meta-Llama-3.1-8B.Q8_0.gguf": "plain",
    "llama3.2:latest": "llama3.1",
    "llama3.1:8b-instruct-q4_K_M": "llama3.1",
    "llama3.1:8b-text-q4_0": "plain",
    "hf.co/bartowski/Llama-3.2-1B-Instruct-GGUF:Q4_K_M": "llama3.1",
    "hf.co/QuantFactory/Llama-3.2-1B-GGUF:Q4_K_M": "plain",
    "/hub/models--meta-llama--Llama-3.3-70B-Instruct/snapshots/6f6073b4/": "llama3.1",
    "Llama-4-Scout-17B-16E-Instruct": "llama4",
    "Llama-4-Scout-17B-16E": "plain",
    "huggyllama/llama-30b": "plain",
    "open_llama_3b_v2_instruct": None,
    "NousResearch/Hermes-3-Llama-3.1-8B": "chatml",
    "dolphin-llama3:8b": "chatml",
    "DeepSeek-R1-Distill-Qwen-7B": "deepseek-r1",
    "deepseek-ai/DeepSeek-R1-0528-Qwen3-8B": "deepseek-r1",
    "DeepSeek-V3-0324": "deepseek",
    "DeepSeek-V3-Base": "plain",
    "deepseek-v3.1:671b": "deepseek-v3.1",
    "Qwen/Qwen2-7B-Instruct": "qwen2",
    "qwen2.5-coder-7b-instruct-q5_k_m.gguf": "qwen2.5",
    "qwen2.5:0.5b": "qwen2.5",
    "Qwen/Qwen2.5-7B": "plain",
    "Qwen/Qwen3-30B-A3B": "qwen3",
    "qwen3:8b": "qwen3",
    "Qwen3-4B-Instruct-2507": "qwen3-instruct",
    "Qwen/Qwen3-8B-Base": "plain",
    "SmolLM2-135M-Instruct:latest": "smollm2",
    "SmolLM2-135M:latest": "plain",
    "smollm2:135m": "smollm2",
    "HuggingFaceTB/SmolLM3-3B": "smollm3",
    "Mistral-7B-Instruct-v0.2": "mistral",
    "Mistral-7B-Instruct-v0.3": "mistral-v3",
    "Mistral-7B-v0.3": "plain",
    "Mixtral-8x7B-Instruct-v0.1": "mistral",
    "mistral-nemo:12b": "mistral-nemo",
    "Mistral-Small-3.2-24B-Instruct-2506": "mistral-small",
    "mistral-small:24b": "mistral-small",
    "google/gemma-2-2b-it": "gemma",
    "google/gemma-2-2b": "plain",
    "google/gemma-3-4b-pt": "plain",
    "gemma3:27b": "gemma",
    "Phi-3.5-mini-instruct": "phi3",
    "microsoft/phi-4": "phi4",
    "phi4-mini:3.8b": "phi4-mini",
    "gpt-oss:20b": "gpt-oss",
    "c4ai-command-r-plus": "command-r",
    "command-r7b:7b": "command-r7b",
    "granite-3.3-8b-instruct": "granite",
    "granite-4.0-micro-base": "plain",
    "THUDM/glm-4-9b-chat": "glm4",
    "GLM-4.5-Air": "glm4.5",
    "OLMo-2-1124-7B-Instruct": "olmo2",
    "OLMo-2-1124-7B": "plain",
    "zephyr-7b-beta": "zephyr",
    "TinyLlama-1.1B-Chat-v1.0": "zephyr",
    "vicuna-13b-v1.5": "vicuna",
    "chinese-alpaca-2-7b": "alpaca",
    "SOLAR-10.7B-Instruct-v1.0": "solar",
    "SOLAR-10.7B-v1.0": "plain",
    "internlm2_5-7b-chat": "internlm2",
    "openchat-3.5-0106": "openchat",
    "openai-community/gpt2": "plain",
    "Llama-3-8B-Instruct-knowledge-base": "llama3",
    "llama-3-instruct/my-model": None,
    "gpt-4o": None,
    "": None,
}
UNTOLD = {"model": "Llama-2-7b-chat", "chat_template": None}
OWN = "---\nmodels: [llama-2]\n---\n{% for m in messages %}({{ m.content }}){% endfor %}"
TURNS = {
    f"{role}_{edge}": f"<{role} {edge}>\n"
    for role in ("system", "user", "assistant")
    for edge in ("start", "end")
}


@pytest.mark.parametrize(("model", "family"), NAMES.items())
def test_the_most_specific_match_wins(model, family):
    found = matches(model, Catalogue().families.values())
    assert (found[0].source.name if found else None) == family


def test_precedence(prompter, write):
    write("t/mine.jinja", OWN)
    told = {"model": "Llama-2-7b-chat"}
    assert prompter(told, template="gemma", promptdir="t").wording.template == "gemma"
    assert prompter(told, promptdir="t").wording.template == "mine"
    assert prompter(told, template="server", promptdir="t").wording.template == "server"
    assert prompter(told).wording.template == "server"
    assert prompter(UNTOLD | {"base_model": True}).wording.template == "plain"
    assert prompter(UNTOLD).wording.template == "llama2"


def test_there_is_no_silent_default(prompter):
    with pytest.raises(NoTemplate, match="templates new"):
        prompter({"chat_template": None})


@pytest.mark.parametrize(
    "server",
    [
        {"chat_template": "{{ .Prompt }}"},
        {"chat_template": "{{ messages[0].content + eos_token }}", "eos_token": ""},
    ],
)
def test_an_unusable_server_template_gives_way_and_the_reason_says_so(prompter, server):
    wording = prompter(UNTOLD | server).wording
    assert wording.template == "llama2"
    assert "the server's template" in wording.reason


def test_a_template_that_cannot_apply_is_refused(prompter):
    with pytest.raises(InputError, match="chat route"):
        prompter({"route": "chat"}, template="llama2")


def test_a_file_can_extend_the_family_that_it_hides(prompter, write):
    write("t/families/llama2.jinja", "---\nextends: llama2\nsystem: Be brief.\n---\n")
    outline = prompter(UNTOLD, promptdir="t").wording.outline
    assert outline == "[INST] <<SYS>>\nBe brief.\n<</SYS>>\n\nQUESTION [/INST] ANSWER"


def test_the_hash_follows_what_a_file_inherits(prompter, write):
    write("t/child.jinja", "---\nextends: parent\n---\n")
    hashes = set()
    for body in (OWN, OWN + "!"):
        write("t/parent.jinja", body)
        hashes.add(prompter(template="child", promptdir="t").wording.template_sha256)
    assert len(hashes) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("---\nname: x\n---\n{{ messages[0].content }}\n{{ nope }}", r"x.jinja:5: 'nope' is undef"),
        ("---\nname: x\n---\n\n{% if %}", r"x.jinja:5: Expected an expression"),
        ("---\nname: x\nstops: [a]\n---\n", r"x.jinja:3: stops: no such field"),
        ("---\nname: x\npriority: high\n---\n", r"x.jinja:3: priority: "),
        ("---\nname: x\nsystem: a\nsystem: b\n---\n", r"x.jinja:4: system is given twice"),
        ("---\nname: x\nstop: a: b\n---\n", r"x.jinja:3: bad YAML"),
        ("---\nname: x\n", r"x.jinja:1: the header never ends"),
        ("---\nstop: &a [x]\nmodels: *a\n---\n", r"no aliases"),
        ("---\n\nextends: x\n---\n", r"x.jinja:3: cannot extend"),
        ("Hello", r"x.jinja:1: the template never writes the user's text"),
        (
            "{% for m in messages %}\n{{ m.content if m.role == 'user' else m.text }}{% endfor %}",
            r"x.jinja:2: .*'text'",
        ),
    ],
)
def test_errors_give_file_and_line(prompter, write, text, message):
    write("t/x.jinja", text)
    with pytest.raises(InputError, match=message):
        prompter(template="x", promptdir="t")


def test_a_misspelt_name_gets_a_suggestion(prompter):
    with pytest.raises(InputError, match="Did you mean chatml"):
        prompter(template="chatlm")


@pytest.fixture
def llmquiz_folder(write):
    parent = {"name": "Tags", "system": "", "modelnames": ["Air-S"], **TURNS}
    child = {"name": "Kid", "system": "Hi.", "copyfrom": "Tags", "modelnames": ["Striker"]}
    write("t/a.json", json.dumps(parent))
    write("t/b.json", json.dumps(child | {"priority": -99}))
    write("t/c.json", json.dumps({"name": "Mute", "system": None, **TURNS}))


@pytest.mark.parametrize(
    ("template", "system_turn"),
    [
        ("Tags", "<system start>\n<system end>\n"),
        ("Kid", "<system start>\nHi.<system end>\n"),
        ("Mute", ""),
    ],
)
def test_llmquiz_templates_give_its_prompt(
    prompter, question, llmquiz_folder, template, system_turn
):
    made = prompter(quiz={"common_text": "Agree?\n\n"}, template=template, promptdir="t")
    assert made.ask(question("No", "Yes", text="Tea is nice."), (0, 1)).text == (
        f"{system_turn}<user start>\nAgree?\n\nTea is nice.\nOptions:\n[M]. No\n[N]. Yes\n\n"
        "Start with the letter and then explain why you made this choice.<user end>\n"
        "<assistant start>\n\nAnswer: ["
    )


def test_llmquiz_names_are_substrings_and_a_copy_outranks_its_parent(prompter, llmquiz_folder):
    assert prompter({"model": "xAIR-Striker"}, promptdir="t").wording.template == "Kid"
    assert prompter({"model": "xair-sx"}, promptdir="t").wording.template == "Tags"
