"""OpenAI-shaped messages, rendered through the model's own chat template."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jinja2 import TemplateError

from quizharness_server.errors import BadField
from quizharness_server.wire.fields import Conversation, ImagePart, ImageUrl, Message, TextPart


@dataclass(frozen=True, slots=True)
class RenderedChat:
    text: str
    images: Sequence[ImageUrl]


def _parts(message: Message) -> Sequence[TextPart | ImagePart]:
    content = message.content
    return [TextPart(type="text", text=content)] if isinstance(content, str) else content


def rendering_size(conversation: Conversation) -> int:
    """Roughly in characters, with a message's own overhead counted as a hundred."""
    return sum(100 + len(message.content) for message in conversation.messages)


def _default_template(*owners: Any) -> str | None:
    for owner in owners:
        template = getattr(owner, "chat_template", None)
        if isinstance(template, dict):
            template = template.get("default")
        if template:
            return str(template)
    return None


class ChatRenderer:
    def __init__(self, tokenizer: Any, processor: Any | None) -> None:
        self._tokenizer = tokenizer
        self._sees_images = processor is not None
        self.template = _default_template(processor, tokenizer)
        # Template variables travel as keywords beside these, one of which is the template itself.
        self._reserved = set(inspect.signature(tokenizer.apply_chat_template).parameters)

    def render(self, place: str, conversation: Conversation) -> RenderedChat:
        if self.template is None:
            raise BadField(
                place,
                "this model has no chat template; send plain text, as to /v1/completions.",
                "no_chat_template",
            )
        parts = (part for message in conversation.messages for part in _parts(message))
        images = [part.image_url for part in parts if isinstance(part, ImagePart)]
        if images and not self._sees_images:
            raise BadField(
                place, "this model reads text only; serve a vision model.", "images_not_supported"
            )
        try:
            text = self._tokenizer.apply_chat_template(
                [self._message(message) for message in conversation.messages],
                chat_template=self.template,
                tokenize=False,
                **_ending(place, conversation),
                **self._variables(conversation, self.template),
            )
        except (TemplateError, ValueError, TypeError, LookupError) as error:
            raise BadField(place, f"the model's chat template refused them: {error}") from error
        return RenderedChat(text, images)

    def _message(self, message: Message) -> dict[str, object]:
        content: object
        if self._sees_images:
            content = [
                part.model_dump() if isinstance(part, TextPart) else {"type": "image"}
                for part in _parts(message)
            ]
        else:
            content = "\n".join(part.text for part in _parts(message) if isinstance(part, TextPart))
        role = "system" if message.role == "developer" else message.role
        return {"role": role, "content": content} | ({"name": message.name} if message.name else {})

    def _variables(self, conversation: Conversation, template: str) -> dict[str, object]:
        variables = dict(conversation.chat_template_kwargs)
        if reserved := self._reserved.intersection(variables):
            raise BadField(f"chat_template_kwargs.{min(reserved)}", "not a template variable.")
        effort = conversation.reasoning_effort
        if effort == "none":
            return {"enable_thinking": False, "thinking": False} | variables
        if effort is not None and "reasoning_effort" not in template:
            raise BadField(
                "reasoning_effort",
                'this model\'s template has no such setting; give "none" or leave it out.',
                "unsupported_value",
            )
        return variables if effort is None else {"reasoning_effort": effort} | variables


def _ending(place: str, conversation: Conversation) -> dict[str, bool]:
    """A final assistant message is continued, unless the request says otherwise."""
    continued, new_turn = conversation.continue_final_message, conversation.add_generation_prompt
    if continued and new_turn:
        raise BadField(place, "choose continue_final_message or add_generation_prompt, not both.")
    if continued is None:
        continued = conversation.messages[-1].role == "assistant" and not new_turn
    return {
        "continue_final_message": continued,
        "add_generation_prompt": not continued if new_turn is None else new_turn,
    }
