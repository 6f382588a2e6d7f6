"""Strict reading of a hand-written mapping, collecting every problem instead of stopping at one."""

from collections.abc import Callable, Collection, Set
from difflib import get_close_matches
from typing import Any, TypeVar

from quizharness.quiz.values import BadValue, Repeated, as_mapping, brief, is_blank, listing

T = TypeVar("T")
D = TypeVar("D")


def suggestion(name: str, known: Collection[str]) -> str:
    if name.startswith("revers") and "weights" in known:
        return "A reversed question has negative `weights`."
    close = get_close_matches(name[:100], known, n=1)
    return (
        f"Did you mean {brief(close[0])}?"
        if close
        else f"Choose from {listing(sorted(known) if isinstance(known, Set) else known, 24)}."
    )


class Section:
    def __init__(
        self, value: Any, place: str, problems: list[str], known: Collection[str] | None
    ) -> None:
        self.place = place
        self.problems = problems
        self.values: dict[str, Any] = value if isinstance(value, dict) else {}
        if isinstance(value, Repeated) or not isinstance(value, dict):
            self.attempt(as_mapping, value, None)
        if known is not None:
            for name in self.values:
                if name not in known:
                    self.complain(f"unknown field {brief(name)}. {suggestion(name, known)}")

    def complain(self, message: str) -> None:
        self.problems.append(f"{self.place}: {message}")

    def has(self, name: str) -> bool:
        return not is_blank(self.values.get(name))

    def get(self, name: str, read: Callable[[Any], T], default: D) -> T | D:
        if name not in self.values or is_blank(value := self.values[name]):
            return default
        return self.attempt(read, value, default, f"{name}: ")

    def require(self, name: str, read: Callable[[Any], T], default: D) -> T | D:
        if not self.has(name):
            self.complain(f"`{name}` is missing or empty.")
        return self.get(name, read, default)

    def attempt(self, read: Callable[[Any], T], value: Any, default: D, where: str = "") -> T | D:
        try:
            return read(value)
        except BadValue as error:
            self.complain(f"{where}{error}")
            return default

    def child(self, value: Any, place: str, known: Collection[str] | None) -> "Section":
        return Section(value, f"{self.place}: {place}", self.problems, known)
