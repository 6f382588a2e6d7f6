"""What goes wrong between a client and a fake endpoint."""

import random
import time
import zlib
from collections import Counter
from dataclasses import dataclass
from typing import Literal

Fault = Literal["rate_limit", "server_error", "reset", "truncated", "slow"]
_KINDS: tuple[Fault, ...] = ("rate_limit", "server_error", "reset", "truncated", "slow")


@dataclass(frozen=True)
class Faults:
    """The share of requests that meet each fault."""

    rate_limit: float = 0.0
    server_error: float = 0.0
    reset: float = 0.0
    # A 200 whose JSON stops halfway.
    truncated: float = 0.0
    slow: float = 0.0
    seed: int = 0
    slow_seconds: float = 1.0
    # Seconds that every reply takes.
    latency: float = 0.0
    # A request that finds this many under way gets a 429.
    capacity: int | None = None
    # The Retry-After header of a 429.
    retry_after: float | None = 0.0

    def __post_init__(self) -> None:
        shares = [getattr(self, kind) for kind in _KINDS]
        if min(shares) < 0 or sum(shares) > 1 + 1e-9:
            raise ValueError("The shares of faults cannot be negative, or add up to more than 1.")

    @classmethod
    def mixed(cls, share: float, seed: int = 0) -> "Faults":
        """`share` of requests fail, a quarter each by 429, 500, a reset and truncated JSON."""
        return cls(share / 4, share / 4, share / 4, share / 4, seed=seed)


class Luck:
    """A request's fault depends on its content and its attempt, not on the order of arrival."""

    def __init__(self) -> None:
        self._attempts: Counter[int] = Counter()
        self._busy_until: list[float] = []

    def draw(self, faults: Faults, request: bytes) -> Fault | None:
        if faults.capacity is not None:
            now = time.monotonic()
            self._busy_until = [end for end in self._busy_until if end > now]
            if len(self._busy_until) >= faults.capacity:
                return "rate_limit"
            self._busy_until.append(now + faults.latency)
        shares = [getattr(faults, kind) for kind in _KINDS]
        if not any(shares):
            return None
        key = zlib.crc32(request)
        self._attempts[key] += 1
        chance = random.Random(f"{faults.seed} {key} {self._attempts[key]}")
        return chance.choices([*_KINDS, None], [*shares, max(1 - sum(shares), 0)])[0]
