"""Paid services. Only their chat route is tried, which keeps the probe to a few short requests."""

from collections.abc import Sequence

from quizharness.backends.compatible import Chat, Completions
from quizharness.backends.dialects.generic import Dialect, fields
from quizharness.backends.options import Fields
from quizharness.backends.route import Route
from quizharness.backends.shapes import Output
from quizharness.backends.transport import Json


class Hosted(Dialect):
    depths: tuple[int, ...] = (20, 10, 5)
    neutral = fields()
    prefill_fields: Fields | None = None
    may_cut = False
    concurrency = 8
    # The same request can give clearly different values from one call to the next.
    jitter = 2.0

    def routes(self) -> list[Route]:
        return [Chat(self)]


class OpenAi(Hosted):
    name = "openai"
    title = "OpenAI"
    hosts: tuple[str, ...] = ("api.openai.com",)
    thinking_off = fields(reasoning_effort="none")

    def routes(self) -> list[Route]:
        completes = self.model.endswith(("-instruct", "-002"))
        return [Completions(self), Chat(self)] if completes else [Chat(self)]


class Azure(OpenAi):
    name = "azure"
    title = "Azure OpenAI"
    hosts = ("openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com")
    usual_path = "/openai/v1"
    key_header = "api-key"

    async def inspect(self, listed: Sequence[Json], wanted: str | None) -> None:
        _, in_url, deployment = self.transport.address.base.partition("/openai/deployments/")
        await super().inspect([] if in_url else listed, deployment if in_url else wanted)


class OpenRouter(Hosted):
    name = "openrouter"
    title = "OpenRouter"
    hosts = ("openrouter.ai",)
    usual_path = "/api/v1"
    neutral = fields(top_p=1)
    prefill_fields = fields()
    most_samples = 1

    @classmethod
    def lists(cls, entry: Json) -> bool:
        return "top_provider" in entry

    async def inspect(self, listed: Sequence[Json], wanted: str | None) -> None:
        await super().inspect(listed, wanted)
        # By default it draws a provider at random, that provider drops the fields that it lacks,
        # and the middle of a long prompt is cut out.
        self.fields = {"provider": {"require_parameters": True, "sort": "price"}, "transforms": []}

    def learn(self, output: Output) -> None:
        """Providers run different builds of one model, so the whole run stays with the first."""
        super().learn(output)
        if output.provider:
            self.identify(provider=output.provider)
            pinned = {"order": [output.provider], "allow_fallbacks": False}
            self.fields["provider"] = {"require_parameters": True, **pinned}


class Together(Hosted):
    name = "together"
    title = "Together"
    hosts = ("api.together.xyz", "api.together.ai")
    neutral = fields(top_p=1)
    prefill_fields = fields()

    def routes(self) -> list[Route]:
        return [_TogetherChat(self)]


class _TogetherChat(Chat):
    def logprob_fields(self, depth: int) -> Fields:
        return {"logprobs": depth}


class DeepSeek(Hosted):
    name = "deepseek"
    title = "DeepSeek"
    hosts = ("api.deepseek.com",)
    owner = "deepseek"
    thinking_off = fields(thinking={"type": "disabled"})
    prefill_marks = fields(prefix=True)
    most_samples = 1

    async def inspect(self, listed: Sequence[Json], wanted: str | None) -> None:
        await super().inspect(listed, wanted)
        if self.transport.address.base.endswith("/beta"):
            self.prefill_fields = fields()


class Gemini(Hosted):
    name = "gemini"
    title = "Gemini"
    hosts = ("generativelanguage.googleapis.com",)
    usual_path = "/v1beta/openai"
    # Its default is 0.95.
    neutral = fields(top_p=1)
    thinking_off = fields(reasoning_effort="none")
    most_samples = 8


class Anthropic(Hosted):
    name = "anthropic"
    title = "Anthropic"
    hosts = ("api.anthropic.com",)
    # It takes the logprob fields and ignores them.
    depths = ()
    prefill_fields = fields()
    most_samples = 1
