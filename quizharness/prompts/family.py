"""A family: the markup that a model expects around the turns of a conversation."""

import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from quizharness.backends.base import Endpoint
from quizharness.prompts.prompt import Message
from quizharness.prompts.sandbox import Template, TemplateError
from quizharness.prompts.sources import Source, Text

# What `--template` calls the template that the server reports.
SERVER = "server"

# Stand-ins for the turns' texts, to see what a template puts around each.
SYSTEM = Message("system", "SystemText7Q")
USER = Message("user", "UserText7Q")
ASSISTANT = Message("assistant", "AssistantText7Q")

MARKUP = re.compile(r"<[^<>\s]{1,64}>|\[/?[A-Za-z_]{3,32}\]")

# A tag that opens the thinking, such as <think>, <seed:think> or [THINK], at the very end.
_OPEN_TAG = re.compile(r"([<\[])((?:\w+[:|])?(?:think|thinking|thought)(?::\w+)?[>\]])\s*\Z", re.I)
# Other ways to open it, each with what ends it.
_THINKING_ENDS = {
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis<|message|>": "<|end|><|start|>assistant<|channel|>final<|message|>",
}


class FamilyHeader(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    description: str = ""
    extends: str | None = None
    models: list[str] = Field(default_factory=list)
    priority: int = 0
    system: str | None = None
    bos: str = ""
    stop: list[str] | None = None
    variables: dict[str, JsonValue] = Field(default_factory=dict)
    strict: bool = True


def server_source(chat_template: str) -> Source:
    body = Text(chat_template, "the model's own chat template")
    return Source(SERVER, Path(SERVER), body, {"strict": False})


def lacks_bos(endpoint: Endpoint) -> bool:
    """Whether the server neither names the model's BOS nor adds it."""
    return not endpoint.bos_token and endpoint.adds_bos is False


def fold_system(messages: Sequence[Message]) -> tuple[Message, ...]:
    """Move the system prompt to the top of the first user turn."""
    if messages[0].role != "system":
        return tuple(messages)
    system, first, *rest = messages
    joined = f"{system.content}\n\n{first.content}" if system.content else first.content
    return (replace(first, content=joined), *rest)


class Family:
    """A template bound to one model's BOS and EOS, and what trying it out shows."""

    def __init__(self, source: Source, endpoint: Endpoint) -> None:
        header, body = source.header(FamilyHeader), source.body
        self.name = source.name
        self.source = source
        self.system = header.system
        self._strict = header.strict
        self._template = Template(body.text, body.place, first_line=body.line, strict=header.strict)
        self._variables: dict[str, Any] = {
            "bos_token": header.bos if lacks_bos(endpoint) else endpoint.bos_token,
            "eos_token": endpoint.eos_token,
            "tools": None,
            "documents": None,
            "enable_thinking": False,
            "thinking": False,
            **header.variables,
        }
        self._content_as_parts = False
        asked = self._first_rendering()
        with_system = self._attempt([SYSTEM, USER], reply_follows=True)
        self.has_system_role = SYSTEM.content in with_system and USER.content in with_system

        # A template that cannot write a finished reply still serves for single questions.
        answered = self._attempt([USER, ASSISTANT], reply_follows=False)
        before_reply, found, after_reply = answered.partition(ASSISTANT.content)
        self._reply_start = _reply_start(asked, before_reply if found else "")
        turn_ends = [*MARKUP.findall(after_reply)[:1], endpoint.eos_token]
        stops = turn_ends if header.stop is None else header.stop
        self.stop = tuple(stop for stop in dict.fromkeys(stops) if stop)

        written = asked + with_system + answered + self._reply_start + " ".join(self.stop)
        self.control_tokens = frozenset(MARKUP.findall(written))
        decisive = [body.text, header.system, header.bos, header.stop, header.variables]
        self.sha256 = hashlib.sha256(json.dumps(decisive).encode()).hexdigest()

    def fit(self, messages: Sequence[Message]) -> tuple[Message, ...]:
        """The conversation in roles that the template has."""
        return tuple(messages) if self.has_system_role else fold_system(messages)

    def wrap(self, messages: Sequence[Message], opening: str = "") -> str:
        """The conversation, and the reply up to the end of `opening`, with thinking off."""
        # A space that parts the markup from the reply belongs to the reply's first word.
        start = self._reply_start if opening[:1].strip() else self._reply_start.rstrip(" ")
        return self.render(messages) + start + opening

    def render(self, messages: Sequence[Message], *, reply_follows: bool = True) -> str:
        """What transformers' `apply_chat_template` gives."""
        turns: list[dict[str, Any]] = [{"role": m.role, "content": m.content} for m in messages]
        if self._content_as_parts:
            for turn in turns:
                turn["content"] = [{"type": "text", "text": turn["content"]}]
        return self._template.render(
            {**self._variables, "messages": turns, "add_generation_prompt": reply_follows}
        )

    def _first_rendering(self) -> str:
        """Vision models' templates want a list of parts, and may drop a plain text unnoticed."""
        failure = TemplateError(
            f"{self.source.body.place}:{self.source.body.line}: the template never writes the "
            "user's text. Loop over `messages` and write each one's `content`."
        )
        try:
            if USER.content in (text := self.render([USER])):
                return text
        except TemplateError as error:
            failure = error
        self._content_as_parts = True
        with suppress(TemplateError):
            if USER.content in (text := self.render([USER])) and "'type'" not in text:
                return text
        raise failure

    def _attempt(self, messages: Sequence[Message], *, reply_follows: bool) -> str:
        """Empty if the template turns the conversation down. A fault in a strict one is raised."""
        try:
            return self.render(messages, reply_follows=reply_follows)
        except TemplateError as error:
            if self._strict and not error.deliberate:
                raise
            return ""


def _reply_start(asked: str, before_reply: str) -> str:
    """What stands between the generation prompt and the reply's own text.

    A finished reply shows it: a space for Llama 2, the final channel for gpt-oss.
    """
    start = before_reply[len(asked) :] if before_reply.startswith(asked) else ""
    return start + _end_of_thinking(asked + start)


def _end_of_thinking(text: str) -> str:
    """What closes the thinking at once, where a template opens it whatever it is told."""
    if tag := _OPEN_TAG.search(text):
        closer = f"{tag[1]}/{tag[2]}"
        return f"\n{closer}\n\n" if text.endswith("\n") else closer
    ends = (end for start, end in _THINKING_ENDS.items() if text.rstrip().endswith(start))
    return next(ends, "")
