"""What one request may ask for, and how much may be waiting at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from quizharness_server.errors import ApiError, Busy

MIB = 1024 * 1024


@dataclass(frozen=True, slots=True)
class Limits:
    max_body_bytes: int = 64 * MIB
    max_json_values: int = 5_000_000
    max_transfer_seconds: float = 120.0
    max_prompts: int = 1024
    max_continuations: int = 32_768
    max_text_characters: int = 4_000_000
    max_request_characters: int = 20_000_000
    max_request_tokens: int = 4_000_000
    max_logprobs: int = 1_000_000
    max_images: int = 16
    # Larger images are refused unread; those between this and `max_pixels` are scaled down.
    max_source_pixels: int = 64_000_000
    max_pixels: int = 2048 * 2048
    max_requests: int = 512
    max_queued_bytes: int = 256 * MIB
    max_queued_tokens: int = 8_000_000


def check_count(count: int, limit: int, noun: str, param: str | None = None) -> None:
    if count > limit:
        raise ApiError(
            f"The request comes to {count:,} {noun}, and the limit is {limit:,}. "
            "Split it, or ask for less.",
            code="request_too_large",
            param=param,
        )


class Budget:
    """Something that the requests in progress share.

    A claim of up to `small` always succeeds, so a few huge requests cannot lock out the rest.
    """

    def __init__(self, noun: str, capacity: int, small: int = 0) -> None:
        self._noun = noun
        self._capacity = capacity
        self._small = small
        self.used = 0

    @contextmanager
    def claim(self, amount: int) -> Iterator[None]:
        if amount > self._small and self.used + amount > self._capacity:
            raise Busy(f"The queue is full (its limit is {self._capacity:,} {self._noun}).")
        self.used += amount
        try:
            yield
        finally:
            self.used -= amount
