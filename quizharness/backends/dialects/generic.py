"""A server that we have never met, and so the defaults for every kind that we have."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from types import MappingProxyType
from typing import Any

from quizharness.backends.base import Endpoint, Token
from quizharness.backends.compatible import Chat, Completions
from quizharness.backends.dialects.webui_logits import Logits
from quizharness.backends.faults import Denied, Refused, Transient
from quizharness.backends.options import Fields
from quizharness.backends.route import Route
from quizharness.backends.shapes import Output
from quizharness.backends.transport import Json, Transport
from quizharness.backends.vocabulary import Vocabulary
from quizharness.errors import InputError
from quizharness.prompts.prompt import Prompt

log = logging.getLogger("quizharness")

KNOWN_BOS = (
    *("<s>", "<bos>", "<|begin_of_text|>", "<|startoftext|>", "<BOS_TOKEN>", "[BOS]"),
    "<｜begin▁of▁sentence｜>",
)
_NOT_FOR_TEXT = re.compile(r"embed|rerank", re.I)
_NAMES_SHOWN = 20


def fields(**values: Any) -> Fields:
    return MappingProxyType(values)


class Dialect:
    """What a kind of server is known to do. The probe checks the parts that could mislead."""

    name = "generic"
    title = "an OpenAI-compatible server"

    # How it is recognised: by its host, by `owned_by`, or by a key in the JSON at a path.
    hosts: tuple[str, ...] = ()
    owner: str | None = None
    sign: tuple[str, str] | None = None
    usual_path = "/v1"
    key_header = "authorization"

    # Top-k sizes to try, deepest first.
    depths: tuple[int, ...] = (20, 10, 5, 4, 2)
    # Sampling settings that leave the distribution as it is, whatever the server's defaults.
    neutral = fields(top_p=1)
    thinking_off = fields()
    # What makes it continue a final assistant message: fields of the request, and of the message.
    # None where nothing does.
    prefill_fields: Fields | None = fields(continue_final_message=True, add_generation_prompt=False)
    prefill_marks = fields()
    greedy_is_neutral = False
    # Whether it may cut a prompt that is too long, rather than refuse it.
    may_cut = True
    echoes = True
    scores_in_batches = False
    array_size = 8
    # Known to take arrays, so the probe need not try one.
    takes_arrays = False
    most_samples = 16
    concurrency = 16
    # How far a logprob may move from one request to the next, with the model unchanged.
    jitter = 0.25

    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        self.model = ""
        self.facts = Endpoint("", url=transport.address.base, dialect=self.name)
        # Sent with every request, and never given up.
        self.fields: Json = {}
        # Whether it puts a BOS before a raw prompt. Unless it is seen not to, it does.
        self.adds_bos: bool | None = None
        self.has_tokenizer = False
        self.vocabulary = Vocabulary(partial(self.tokenize, special=False))

    @classmethod
    def lists(cls, entry: Json) -> bool:
        """Whether this entry of /v1/models is written in its way."""
        return cls.owner is not None and entry.get("owned_by") == cls.owner

    @staticmethod
    def confirms(page: Json) -> bool:
        """A closer look at the page that has `sign`."""
        return True

    async def inspect(self, listed: Sequence[Json], wanted: str | None) -> None:
        """Choose the model, and learn what the server says of it."""
        entry = self.choose(listed, wanted)
        length = entry.get("max_model_len") or entry.get("context_length")
        self.note(context_length=whole_number(length), full_name=text(entry.get("root")))
        self.identify(path=self.facts.full_name)

    def routes(self) -> list[Route]:
        """Best first."""
        return [Completions(self), Logits(self), Chat(self)]

    async def tokenize(self, text: str, *, special: bool) -> list[Token]:
        raise Refused("This server has no tokenizer route.")

    def learn(self, output: Output) -> None:
        """Take note of the probe's first reply."""
        if output.model and output.model != self.model:
            self.identify(snapshot=output.model)

    def choose(self, listed: Sequence[Json], wanted: str | None) -> Json:
        if wanted is None:
            found = [entry for entry in listed if not _NOT_FOR_TEXT.search(entry["id"])] or listed
        else:
            found = [entry for entry in listed if entry["id"] == wanted]
            found = found or [entry for entry in listed if wanted in _names(entry)]
        if not listed and (wanted or not self.hosts):
            found = [{"id": wanted or "default"}]
        if len(found) != 1:
            names = [entry["id"] for entry in listed]
            more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
            choices = f": {', '.join(names[:_NAMES_SHOWN])}{more}" if names else ""
            problem = f'The server has no single model "{wanted}". ' if wanted else ""
            raise InputError(f"{problem}Name one of the server's models with --model{choices}.")
        self.model = found[0]["id"]
        self.note(model=self.model)
        return found[0]

    def note(self, **facts: Any) -> None:
        self.facts = replace(self.facts, **facts)

    def identify(self, **marks: Any) -> None:
        self.note(identity={**self.facts.identity, **texts(marks)})

    async def look_up(self, path: str, body: Json | None = None) -> Json:
        """A page that the server may well not have; empty if so."""
        transport = self.transport
        try:
            page = await (
                transport.post(path, body, _as_is) if body else transport.get(path, _as_is)
            )
        except (Refused, Denied):
            return {}
        except Transient as fault:
            log.warning("The server keeps failing on %s, so that is passed over: %s", path, fault)
            return {}
        return page if isinstance(page, dict) else {}

    async def find_bos(self) -> None:
        """Ask the tokenizer whether a raw prompt is given a BOS."""
        try:
            with_it, without = [await self.tokenize("a", special=flag) for flag in (True, False)]
        except (Refused, Denied):
            return
        self.has_tokenizer = bool(with_it and without)
        self.adds_bos = with_it[:1] != without[:1] if self.has_tokenizer else None
        if self.adds_bos and not self.facts.bos_token:
            self.note(bos_token=with_it[0].text or await self.spell(with_it[0].id))

    async def spell(self, token: int) -> str:
        """A token's text, or nothing where the server cannot say."""
        return ""

    def one_bos(self, text: str) -> str:
        """Leave out the template's BOS where the server adds its own."""
        if self.adds_bos is not False:
            for bos in filter(None, (self.facts.bos_token, *KNOWN_BOS)):
                if text.startswith(bos):
                    return text.removeprefix(bos)
        return text

    def raw_text(self, prompt: Prompt) -> str:
        if prompt.text is None:
            raise Refused("A raw route takes neither chat messages nor images.")
        return self.one_bos(prompt.text)


def _as_is(page: Any) -> Any:
    return page


def _names(entry: Json) -> set[str]:
    """What a user may call a listed model: with or without its folder, tag or extension."""
    names = {entry["id"], text(entry.get("root")), *map(text, series(entry.get("aliases")))}
    names |= {re.split(r"[/\\]", name)[-1] for name in names}
    return names | {re.sub(r"(:latest|\.gguf)$", "", name) for name in names}


def text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def texts(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: str(value) for name, value in values.items() if value not in (None, "")}


def whole_number(value: Any) -> int | None:
    return value if isinstance(value, int) and value > 0 else None


def series(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def table(value: Any) -> Json:
    return value if isinstance(value, dict) else {}
