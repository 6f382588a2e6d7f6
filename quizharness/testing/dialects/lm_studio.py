"""LM Studio."""

from typing import Any

from quizharness.testing.dialects import standard
from quizharness.testing.dialects.standard import CHAT, COMPLETIONS, MODELS, Dialect
from quizharness.testing.host import Rejected
from quizharness.testing.quirks import Quirks


def _error(error: Rejected) -> tuple[int, Any]:
    return 200 if error.code == "unknown_url" else error.status, {"error": error.message}


LM_STUDIO = Dialect(
    Quirks(completion_logprobs="null", chat_logprobs="null", ignored=("n",), checks_model=False),
    {
        MODELS: standard.models("organization_owner"),
        COMPLETIONS: standard.completions,
        CHAT: standard.chat,
        "GET /api/v0/models": standard.models(
            "organization_owner",
            state=lambda host: "loaded",
            compatibility_type=lambda host: "gguf",
            max_context_length=lambda host: host.quirks.context_length,
        ),
    },
    _error,
)
