"""The servers that a fake endpoint can pass for. Each is a thin layer over one model."""

from quizharness.testing.dialects import hosted
from quizharness.testing.dialects.bundled import QUIZHARNESS
from quizharness.testing.dialects.llama_server import LLAMA_SERVER
from quizharness.testing.dialects.lm_studio import LM_STUDIO
from quizharness.testing.dialects.ollama import OLLAMA
from quizharness.testing.dialects.sglang import SGLANG
from quizharness.testing.dialects.tgi import TGI
from quizharness.testing.dialects.vllm import VLLM
from quizharness.testing.dialects.webui import WEBUI, WEBUI_2024

DIALECTS = {
    "quizharness": QUIZHARNESS,
    "vllm": VLLM,
    "sglang": SGLANG,
    "webui": WEBUI,
    "webui-2024": WEBUI_2024,
    "llama-server": LLAMA_SERVER,
    "ollama": OLLAMA,
    "tgi": TGI,
    "lm-studio": LM_STUDIO,
    "openai": hosted.OPENAI,
    "openai-reasoning": hosted.OPENAI_REASONING,
    "azure": hosted.AZURE,
    "openrouter": hosted.OPENROUTER,
    "together": hosted.TOGETHER,
    "deepseek": hosted.DEEPSEEK,
    "gemini": hosted.GEMINI,
    "anthropic": hosted.ANTHROPIC,
}
