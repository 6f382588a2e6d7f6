"""Finding a family from a model's name: a hub name, a GGUF file name or an Ollama tag."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from quizharness.prompts.family import FamilyHeader
from quizharness.prompts.llmquiz import is_llmquiz
from quizharness.prompts.sources import Source

# Sizes, number formats and packaging say nothing about the markup.
_NOISE = re.compile(
    r"(?<![a-z0-9])(?:"
    r"(?:\d+x|[ae])?\d+(?:\.\d+)?[bm]|\d+e"
    r"|i?q\d(?:_[a-z0-9]{1,3})*|(?:bf|fp|f|int)\d+|\d+-?bit|\d+-of-\d+"
    r"|gguf|ggml|awq|gptq|bnb|mlx|hf|latest"
    r")(?![a-z0-9])"
)
_WORD = re.compile(r"[a-z]+|\d+(?:\.\d+)*")
_TUNED_WORDS = ("instruct", "chat", "it")


@dataclass(frozen=True, slots=True)
class Match:
    source: Source
    pattern: str
    priority: int


def name_words(model: str) -> list[str]:
    """`bartowski/Qwen2.5-7B-Instruct-Q4_K_M.gguf` gives qwen, 2.5, instruct."""
    path = model.lower().replace("\\", "/").rstrip("/")
    # A folder of the hub's cache is named after its revision.
    name = re.sub(r"/snapshots/\w+$", "", path).rpartition("/")[2].rpartition("--")[2]
    words = _WORD.findall(_NOISE.sub(" ", name))
    if not set(words).isdisjoint(_TUNED_WORDS):
        return [word for word in words if word != "base"]
    # In Ollama's library a tag is the tuned model unless it says otherwise. A name with a size
    # before the colon was imported from elsewhere, and keeps that place's habits.
    stem, colon, tag = name.partition(":")
    if not colon or _NOISE.search(stem):
        return words
    return [*words, "base"] if "text" in tag or "base" in tag else [*words, *_TUNED_WORDS]


def _fits(pattern: str, words: list[str]) -> bool:
    """The pattern's words stand side by side in the name, but for a gap at each `*`."""
    if not words or not _WORD.search(pattern.lower()):
        return False
    runs = [
        # A version covers those below it: 3 fits 3.1, and not 30.
        " ".join(re.escape(word) + r"(?:\.\d+)*" for word in _WORD.findall(run))
        for run in pattern.lower().split("*")
    ]
    rest = f" {' '.join(words)} "
    if pattern.startswith("="):
        return re.fullmatch(f" {' (?:.* )?'.join(runs)} ", rest) is not None
    for run in filter(None, runs):
        found = re.search(f" {run}(?= )", rest)
        if found is None:
            return False
        rest = rest[found.end() :]
    return True


def matches(model: str, families: Iterable[Source]) -> list[Match]:
    """Each family that fits, the best first: by priority, then by the longest pattern."""
    words = name_words(model)
    found = []
    for source in families:
        header = source.header(FamilyHeader)
        if is_llmquiz(source):
            fitting = [each for each in header.models if each.lower() in model.lower()]
        else:
            fitting = [each for each in header.models if _fits(each, words)]
        if fitting:
            found.append(Match(source, max(fitting, key=_specificity), header.priority))
    return sorted(found, key=lambda each: (-each.priority, -_specificity(each.pattern)))


def _specificity(pattern: str) -> int:
    return sum(map(str.isalnum, pattern))


def pattern_for(model: str) -> str:
    """A pattern that fits this model in any size and packaging, and none of its relatives."""
    return "=" + "-".join(name_words(model))
