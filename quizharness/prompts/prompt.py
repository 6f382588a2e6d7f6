"""One thing to ask, in both the forms that servers take: chat messages and raw text."""

from dataclasses import dataclass
from typing import Literal

from quizharness.quiz.model import Image

# order[slot] is the index, in the quiz file, of the option shown in that slot.
Order = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str
    # Each stands at its `<image N>` mark in the content.
    images: tuple[Image, ...] = ()


@dataclass(frozen=True, slots=True)
class Prompt:
    messages: tuple[Message, ...]
    # How the reply begins, such as "Answer:".
    opening: str = ""
    # The messages and the opening in the family's markup, exactly as the template wrote them.
    # None where the server does that: on a chat route, or with images.
    text: str | None = None
    labels: tuple[str, ...] = ()
    stop: tuple[str, ...] = ()
    # The text after each label.
    options: tuple[str, ...] = ()
    # A label counts only as it would be written after the opening, not in its other spellings.
    exact_spelling: bool = False

    def transcript(self) -> str:
        """What is sent, as one text for people to read."""
        if self.text is not None:
            return self.text
        turns = [f"[{message.role}]\n{message.content}" for message in self.messages]
        if self.opening:
            turns.append(f"[assistant]\n{self.opening}")
        return "\n\n".join(turns)


@dataclass(frozen=True, slots=True)
class Continuations:
    """Texts whose likelihood after one context is wanted."""

    context: str | tuple[int, ...]
    texts: tuple[str, ...] | tuple[tuple[int, ...], ...]
