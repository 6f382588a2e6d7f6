"""Every kind of server that is known by name, in the order in which they are looked for."""

from quizharness.backends.dialects import hosted
from quizharness.backends.dialects.bundled import Bundled
from quizharness.backends.dialects.generic import Dialect
from quizharness.backends.dialects.llama_server import LlamaServer
from quizharness.backends.dialects.lm_studio import LmStudio
from quizharness.backends.dialects.ollama import Ollama
from quizharness.backends.dialects.sglang import Sglang
from quizharness.backends.dialects.tgi import Tgi
from quizharness.backends.dialects.vllm import Vllm
from quizharness.backends.dialects.webui import Webui

DIALECTS: dict[str, type[Dialect]] = {
    kind.name: kind
    for kind in (
        *(Bundled, Vllm, Sglang, Webui, LlamaServer, LmStudio, Ollama, Tgi),
        *(hosted.OpenAi, hosted.Azure, hosted.OpenRouter, hosted.Together),
        *(hosted.DeepSeek, hosted.Gemini, hosted.Anthropic, Dialect),
    )
}
