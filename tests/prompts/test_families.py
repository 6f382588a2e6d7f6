import re

import pytest

from quizharness.backends.base import Endpoint
from quizharness.prompts.catalogue import Catalogue
from quizharness.prompts.check import write_conversation
from quizharness.prompts.family import Family
from quizharness.prompts.prompt import Message

TURNS = [Message("user", "Q1"), Message("assistant", "A1"), Message("user", "Q2")]
NO_THINKING = "<think>\n\n</think>\n\n"
CHATML = (
    "<|im_start|>system\nSYS<|im_end|>\n<|im_start|>user\nQ1<|im_end|>\n"
    "<|im_start|>assistant\nA1<|im_end|>\n<|im_start|>user\nQ2<|im_end|>\n<|im_start|>assistant\n"
)
LLAMA3 = (
    "<|begin_of_text|><|start_header_id|>system<|end_header_id|>\n\nSYS<|eot_id|>"
    "<|start_header_id|>user<|end_header_id|>\n\nQ1<|eot_id|>"
    "<|start_header_id|>assistant<|end_header_id|>\n\nA1<|eot_id|>"
    "<|start_header_id|>user<|end_header_id|>\n\nQ2<|eot_id|>"
    "<|start_header_id|>assistant<|end_header_id|>\n\n"
)
DEEPSEEK = (
    "<｜begin▁of▁sentence｜>SYS<｜User｜>Q1<｜Assistant｜>A1<｜end▁of▁sentence｜>"
    "<｜User｜>Q2<｜Assistant｜>"
)
COMMAND_R = (
    "<BOS_TOKEN><|START_OF_TURN_TOKEN|><|SYSTEM_TOKEN|>SYS<|END_OF_TURN_TOKEN|>"
    "<|START_OF_TURN_TOKEN|><|USER_TOKEN|>Q1<|END_OF_TURN_TOKEN|>"
    "<|START_OF_TURN_TOKEN|><|CHATBOT_TOKEN|>A1<|END_OF_TURN_TOKEN|>"
    "<|START_OF_TURN_TOKEN|><|USER_TOKEN|>Q2<|END_OF_TURN_TOKEN|>"
    "<|START_OF_TURN_TOKEN|><|CHATBOT_TOKEN|>"
)
GRANITE = (
    "<|start_of_role|>system<|end_of_role|>SYS<|end_of_text|>\n"
    "<|start_of_role|>user<|end_of_role|>Q1<|end_of_text|>\n"
    "<|start_of_role|>assistant<|end_of_role|>A1<|end_of_text|>\n"
    "<|start_of_role|>user<|end_of_role|>Q2<|end_of_text|>\n"
    "<|start_of_role|>assistant<|end_of_role|>"
)

# A system prompt and three turns, up to where the prefilled answer begins.
EXPECTED = {
    "alpaca": "<s>SYS\n\n### Instruction:\nQ1\n\n### Response:\nA1\n\n"
    "### Instruction:\nQ2\n\n### Response:\n",
    "chatml": CHATML,
    "command-r": COMMAND_R,
    "command-r7b": COMMAND_R.replace("A1", "<|START_RESPONSE|>A1<|END_RESPONSE|>")
    + "<|START_RESPONSE|>",
    "deepseek": DEEPSEEK,
    "deepseek-r1": DEEPSEEK + NO_THINKING,
    "deepseek-v2": "<｜begin▁of▁sentence｜>SYS\n\nUser: Q1\n\nAssistant: A1<｜end▁of▁sentence｜>"
    "User: Q2\n\nAssistant: ",
    "deepseek-v3.1": DEEPSEEK.replace("A1", "</think>A1") + "</think>",
    "gemma": "<bos><start_of_turn>user\nSYS\n\nQ1<end_of_turn>\n<start_of_turn>model\n"
    "A1<end_of_turn>\n<start_of_turn>user\nQ2<end_of_turn>\n<start_of_turn>model\n",
    "gemma4": "<bos><|turn>system\nSYS<turn|>\n<|turn>user\nQ1<turn|>\n<|turn>model\nA1<turn|>\n"
    "<|turn>user\nQ2<turn|>\n<|turn>model\n<|channel>thought\n<channel|>",
    "glm4": "[gMASK]<sop><|system|>\nSYS<|user|>\nQ1<|assistant|>\nA1<|user|>\nQ2<|assistant|>\n",
    "glm4.5": "[gMASK]<sop><|system|>\nSYS<|user|>\nQ1/nothink<|assistant|>\n<think></think>\nA1"
    "<|user|>\nQ2/nothink<|assistant|>\n<think></think>\n",
    "gpt-oss": "<|start|>system<|message|>You are ChatGPT, a large language model trained by "
    "OpenAI.\nKnowledge cutoff: 2024-06\nCurrent date: 2024-07-26\n\nReasoning: medium\n\n"
    "# Valid channels: analysis, commentary, final. Channel must be included for every message."
    "<|end|><|start|>developer<|message|># Instructions\n\nSYS\n\n<|end|>"
    "<|start|>user<|message|>Q1<|end|><|start|>assistant<|channel|>final<|message|>A1<|end|>"
    "<|start|>user<|message|>Q2<|end|><|start|>assistant<|channel|>final<|message|>",
    "granite": GRANITE,
    "granite4": GRANITE,
    "internlm2": "<s>" + CHATML,
    "llama2": "<s>[INST] <<SYS>>\nSYS\n<</SYS>>\n\nQ1 [/INST] A1 </s><s>[INST] Q2 [/INST] ",
    "llama3": LLAMA3,
    "llama3.1": LLAMA3.replace(
        "SYS", "Cutting Knowledge Date: December 2023\nToday Date: 26 Jul 2024\n\nSYS"
    ),
    "llama4": "<|begin_of_text|><|header_start|>system<|header_end|>\n\nSYS<|eot|>"
    "<|header_start|>user<|header_end|>\n\nQ1<|eot|>"
    "<|header_start|>assistant<|header_end|>\n\nA1<|eot|>"
    "<|header_start|>user<|header_end|>\n\nQ2<|eot|><|header_start|>assistant<|header_end|>\n\n",
    "mistral": "<s> [INST] SYS\n\nQ1 [/INST] A1</s> [INST] Q2 [/INST] ",
    "mistral-nemo": "<s>[INST]Q1[/INST]A1</s>[INST]SYS\n\nQ2[/INST]",
    "mistral-small": "<s>[SYSTEM_PROMPT]SYS[/SYSTEM_PROMPT][INST]Q1[/INST]A1</s>[INST]Q2[/INST]",
    "mistral-v3": "<s>[INST] Q1[/INST] A1</s>[INST] SYS\n\nQ2[/INST] ",
    "olmo2": "<|endoftext|><|system|>\nSYS\n<|user|>\nQ1\n<|assistant|>\nA1<|endoftext|>\n"
    "<|user|>\nQ2\n<|assistant|>\n",
    "olmo3": CHATML,
    "openchat": "<s>GPT4 Correct System: SYS<|end_of_turn|>GPT4 Correct User: Q1<|end_of_turn|>"
    "GPT4 Correct Assistant: A1<|end_of_turn|>GPT4 Correct User: Q2<|end_of_turn|>"
    "GPT4 Correct Assistant: ",
    "phi3": "<|system|>\nSYS<|end|>\n<|user|>\nQ1<|end|>\n<|assistant|>\nA1<|end|>\n"
    "<|user|>\nQ2<|end|>\n<|assistant|>\n",
    "phi4": "<|im_start|>system<|im_sep|>SYS<|im_end|><|im_start|>user<|im_sep|>Q1<|im_end|>"
    "<|im_start|>assistant<|im_sep|>A1<|im_end|><|im_start|>user<|im_sep|>Q2<|im_end|>"
    "<|im_start|>assistant<|im_sep|>",
    "phi4-mini": "<|system|>SYS<|end|><|user|>Q1<|end|><|assistant|>A1<|end|>"
    "<|user|>Q2<|end|><|assistant|>",
    "plain": "SYS\n\nQ1\nA1\n\nQ2\n",
    "qwen2": CHATML,
    "qwen2.5": CHATML,
    "qwen3": CHATML + NO_THINKING,
    "qwen3-instruct": CHATML,
    "smollm": CHATML,
    "smollm2": CHATML,
    "smollm3": "<|im_start|>system\n## Metadata\n\nKnowledge Cutoff Date: June 2025\n"
    "Today Date: 26 July 2024\nReasoning Mode: /no_think\n\n## Custom Instructions\n\nSYS\n\n"
    "<|im_start|>user\nQ1<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\nA1<|im_end|>\n"
    "<|im_start|>user\nQ2<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\n",
    "solar": "### System:\nSYS\n\n### User:\nQ1\n\n### Assistant:\nA1### User:\nQ2\n\n"
    "### Assistant:\n",
    "vicuna": "<s>SYS USER: Q1 ASSISTANT: A1</s>USER: Q2 ASSISTANT: ",
    "zephyr": "<|system|>\nSYS</s>\n<|user|>\nQ1</s>\n<|assistant|>\nA1</s>\n"
    "<|user|>\nQ2</s>\n<|assistant|>\n",
}
DEFAULT_SYSTEM = {
    "alpaca": "Below is an instruction that describes a task. Write a response that "
    "appropriately completes the request.",
    "command-r7b": "",
    "granite4": "You are a helpful assistant. Please ensure responses are professional, accurate, "
    "and safe.",
    "llama3.1": "",
    "olmo3": "You are a helpful function-calling AI assistant. You do not currently have access "
    "to any functions. <functions></functions>",
    "qwen2": "You are a helpful assistant.",
    "qwen2.5": "You are Qwen, created by Alibaba Cloud. You are a helpful assistant.",
    "smollm2": "You are a helpful AI assistant named SmolLM, trained by Hugging Face",
    "smollm3": "You are a helpful AI assistant named SmolLM, trained by Hugging Face.",
    "vicuna": "A chat between a curious user and an artificial intelligence assistant. The "
    "assistant gives helpful, detailed, and polite answers to the user's questions.",
}


def family(name, **server):
    return Family(Catalogue().family(name), Endpoint("m", **server or {"adds_bos": False}))


@pytest.mark.parametrize("name", Catalogue().families)
def test_exact_output(name):
    made = family(name)
    with_system = write_conversation(made, [Message("system", "SYS"), *TURNS], "Answer:")
    assert with_system == EXPECTED[name] + "Answer:"

    without = write_conversation(made, TURNS, "Answer:")
    if name in DEFAULT_SYSTEM:
        assert without == re.sub(r"SYS(?!TEM)", DEFAULT_SYSTEM[name], with_system)
    else:
        assert made.system is None
        assert "Q1" in without


@pytest.mark.parametrize("name", Catalogue().families)
def test_a_reply_can_stop_and_an_unopened_one_has_no_trailing_space(name):
    assert family(name).stop
    assert not family(name).wrap(TURNS).endswith(" ")


@pytest.mark.parametrize(
    ("server", "start"),
    [
        ({"bos_token": "<BOS>"}, "<BOS>[INST]"),
        ({"adds_bos": True}, "[INST]"),
        ({"adds_bos": False}, "<s>[INST]"),
    ],
)
def test_the_family_writes_its_own_bos_only_where_nobody_else_would(server, start):
    assert family("llama2", **server).wrap(TURNS[:1]) == f"{start} Q1 [/INST]"
