"""The one seam between quizharness and a model. Nothing outside this package knows a URL path."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from quizharness.prompts.prompt import Continuations, Prompt
from quizharness.readings import Failure, Likelihoods, Logprobs, Replies, Usage


@dataclass(frozen=True, slots=True)
class Connection:
    """How to reach a model. It may hold secrets, so it is never stored."""

    # Without `api`, the bundled server is started for `model`.
    model: str | None = None
    api: str | None = field(default=None, repr=False)
    # Forces what the probe would otherwise find out.
    dialect: str | None = None
    route: Literal["raw", "chat"] | None = None
    api_key_env: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    # The most requests at once; the number in use adapts to the server.
    concurrency: int | None = None
    timeout: float = 600.0
    token_budget: int | None = None
    # For the bundled server.
    device: str | None = None
    dtype: str | None = None
    revision: str | None = None
    trust_remote_code: bool = False
    max_pixels: int | None = None


@dataclass(frozen=True, slots=True)
class Endpoint:
    """What the probe found. A run records it."""

    # The name that the server gives the model, and its full name where that is known.
    model: str
    full_name: str = ""
    # Without credentials or a query; empty for a server that the run started.
    url: str = ""
    dialect: str = "generic"
    # raw: we send `Prompt.text`. chat: we send messages, and the server wraps them.
    route: Literal["raw", "chat"] = "chat"
    # Whether the server is seen to continue `Prompt.opening`.
    prefill: bool = False
    logprobs: Literal["exact", "top-k"] | None = None
    top_k: int | None = None
    # Whether its values are seen to change with the temperature, which is then kept at 1.
    post_sampling: bool = False
    likelihoods: bool = False
    # None where the server does not say.
    vision: bool | None = None
    context_length: int | None = None
    # The model's own Jinja template. `base_model`: the server says that it has none.
    chat_template: str | None = None
    base_model: bool = False
    bos_token: str = ""
    # Whether the server puts a BOS before a raw prompt; None where that is not known.
    adds_bos: bool | None = None
    eos_token: str = ""
    control_tokens: tuple[str, ...] = ()
    # What tells this model from another of the same name: revision, digest, dtype.
    identity: Mapping[str, str] = field(default_factory=dict)
    # Next-token logprobs of a fixed prompt, which show a swapped model where `identity` cannot.
    canary: Mapping[str, float] = field(default_factory=dict)
    # For the record only: device, server and library versions.
    details: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Token:
    id: int
    text: str


class Backend(Protocol):
    """Each call takes up to `batch_size` prompts, and gives a result for each, in order.

    A prompt that fails gives a `Failure`; trouble that would fail them all raises `EndpointError`.
    Any number of calls may wait at once: they are sent first come, first served.
    """

    @property
    def endpoint(self) -> Endpoint: ...

    @property
    def batch_size(self) -> int: ...

    @property
    def usage(self) -> Usage:
        """All the tokens used so far, the probe's too."""

    async def read_labels(self, prompts: Sequence[Prompt]) -> list[Logprobs | Failure]: ...

    async def write(
        self, prompts: Sequence[Prompt], *, max_tokens: int, samples: int | None = None
    ) -> list[Replies | Failure]:
        """One greedy reply to each prompt, or `samples` of them at temperature 1."""

    async def score_texts(self, items: Sequence[Continuations]) -> list[Likelihoods | Failure]: ...

    async def tokenize(self, text: str, *, as_prompt: bool = True) -> list[Token] | None:
        """None without a tokenizer. `as_prompt`: just as the model would get it, BOS and all."""

    async def on_chat_route(self) -> "Backend | None":
        """The same model through its chat route, for when no template is known for the raw one.

        None if the raw route was forced, or there is no chat route.
        """
