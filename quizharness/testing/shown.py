"""Reading a prompt the way a model would: the last question in it, and the reply so far."""

import re
from dataclasses import dataclass
from functools import lru_cache

from quizharness.testing.tokens import CONTROL

_ASSISTANT = re.compile(
    r"<\|im_start\|>assistant(?:\n|<\|im_sep\|>)|assistant<\|(?:end_header_id|header_end)\|>\n\n"
    r"|\[/INST\]|<start_of_turn>model\n|<\|assistant\|>\n?|<｜Assistant｜>"
    r"|### (?:Response|Assistant):\n?|ASSISTANT:"
)
_USER = re.compile(
    r"<\|im_start\|>user\n|user<\|end_header_id\|>\n\n|\[INST\]|<start_of_turn>user\n"
    r"|<\|user\|>|<｜User｜>|### (?:Instruction|User):|USER:"
)
_OPTION = re.compile(r"^(?:[(\[]([^\s()\[\]]{1,8})[)\]]\.?|([^\s.()\[\]]{1,8})[.)]) (.*)", re.M)
_ANSWERED = re.compile(r"^.{0,30}\b(?:[Aa]nswer(?::| is) \S.*|[Oo]ption \S{1,4})\n", re.M)
DIGEST_LENGTH = 16
_IMAGE = re.compile(r"<\|image:(\w+)\|>")


@dataclass(frozen=True, slots=True)
class Shown:
    """A question as the model sees it. Labels and options are in the order shown.

    An image stands in the text as `<image DIGEST>`.
    """

    # All the wording around the options, instructions included, but no earlier example.
    question: str
    labels: tuple[str, ...]
    options: tuple[str, ...]
    # The whole prompt, up to the reply.
    prompt: str = ""
    images: tuple[bytes, ...] = ()


@dataclass(frozen=True, slots=True)
class Scene:
    shown: Shown
    image_digests: tuple[str, ...]
    # The last user turn, where the question has been answered in an earlier turn.
    follow_up: str = ""


def split_reply(text: str) -> tuple[str, str]:
    """The prompt, and what the assistant has written. In plain text that is the last line."""
    markers = list(_ASSISTANT.finditer(text))
    start = markers[-1].end() if markers else text.rfind("\n") + 1
    return text[:start], text[start:]


@lru_cache(maxsize=256)
def read_scene(prompt: str) -> Scene:
    turns = _USER.split(prompt)
    for turn in reversed(turns):
        asked = _ASSISTANT.split(turn, maxsplit=1)[0]
        if lines := _last_options(asked):
            before = _ANSWERED.split(asked[: lines[0].start()])[-1]
            ends = [line.start() for line in lines[1:]] + [lines[-1].end()]
            shown = Shown(
                _plain(before + asked[lines[-1].end() :]),
                tuple(map(_label, lines)),
                tuple(_plain(asked[a.start(3) : b]) for a, b in zip(lines, ends, strict=True)),
                prompt,
            )
            follow_up = "" if turn is turns[-1] else turns[-1]
            return Scene(shown, tuple(_IMAGE.findall(asked)), follow_up)
    asked = _ASSISTANT.split(turns[-1], maxsplit=1)[0]
    return Scene(Shown(_plain(asked), (), (), prompt), ())


def _plain(text: str) -> str:
    return CONTROL.sub("", _IMAGE.sub(r"<image \1>", text)).strip()


def _label(line: re.Match[str]) -> str:
    return line[1] or line[2]


def _last_options(text: str) -> list[re.Match[str]]:
    lines: list[re.Match[str]] = []
    for line in reversed(list(_OPTION.finditer(text))):
        if lines and not _comes_before(line, lines[-1]):
            if len(lines) > 1:
                break
            lines = []
        lines.append(line)
    return lines[::-1] if len(lines) > 1 else []


def _comes_before(line: re.Match[str], later: re.Match[str]) -> bool:
    first, second = _label(line), _label(later)
    if second in ("A", "1"):
        return False
    in_sequence = len(first) == len(second) == 1 and ord(first) + 1 == ord(second)
    return in_sequence or line.end() + 1 == later.start()
