"""LM Studio: it lists every model on disk, and answers unknown paths with 200."""

from collections.abc import Sequence

from quizharness.backends.compatible import Chat, Completions
from quizharness.backends.dialects.generic import Dialect, fields, series, table, whole_number
from quizharness.backends.route import Route
from quizharness.backends.transport import Json

_MODELS = "/api/v0/models"


class LmStudio(Dialect):
    name = "lm-studio"
    title = "LM Studio"
    sign = (_MODELS, "data")
    neutral = fields(top_p=1, top_k=0, min_p=0, repeat_penalty=1)
    prefill_fields = fields()
    echoes = False
    array_size = 1
    most_samples = 1
    concurrency = 4

    @staticmethod
    def confirms(page: Json) -> bool:
        return any("compatibility_type" in table(entry) for entry in series(page["data"]))

    async def inspect(self, listed: Sequence[Json], wanted: str | None) -> None:
        known = series((await self.look_up(_MODELS)).get("data")) or listed
        loaded = [entry for entry in known if entry.get("state") == "loaded"]
        entry = self.choose(known if wanted else loaded or known, wanted)
        self.note(
            context_length=whole_number(entry.get("loaded_context_length")),
            vision={"vlm": True, "llm": False}.get(entry.get("type", "")),
        )
        self.identify(quantization=entry.get("quantization"))

    def routes(self) -> list[Route]:
        return [Completions(self), Chat(self)]
