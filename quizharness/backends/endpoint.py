"""Saying what the probe found, and whether two probes found the same model."""

import math
from collections.abc import Mapping

from quizharness.backends.base import Endpoint
from quizharness.backends.dialects import DIALECTS


def describe(endpoint: Endpoint) -> str:
    dialect = DIALECTS.get(endpoint.dialect)
    server = dialect.title if dialect else endpoint.dialect
    where = f" at {endpoint.url}" if endpoint.url else ""
    if endpoint.logprobs == "exact":
        values = "exact logprobs"
    elif endpoint.logprobs:
        values = f"top-{endpoint.top_k} logprobs"
    else:
        values = "no logprobs"
    if endpoint.route == "raw":
        route = "raw prompts"
    else:
        route = f"chat {'with' if endpoint.prefill else 'without'} prefill"
    notes = "".join(
        f"; {name}: {endpoint.details[name]}"
        for name in ("thinking", "system role", "temperature", "no logprobs")
        if name in endpoint.details
    )
    return f"{endpoint.model} on {server}{where}: {values}, {route}{notes}"


def same_model(one: Endpoint, other: Endpoint) -> bool:
    """Whether readings from the two may be mixed: the same model, read in the same way."""
    traits = ("model", "dialect", "route", "prefill", "logprobs")
    if any(getattr(one, trait) != getattr(other, trait) for trait in traits):
        return False
    if dict(one.identity) != dict(other.identity):
        return False
    dialect = DIALECTS.get(one.dialect, DIALECTS["generic"])
    return _alike(one.canary, other.canary, dialect.jitter) and _alike(
        other.canary, one.canary, dialect.jitter
    )


def _alike(one: Mapping[str, float], other: Mapping[str, float], jitter: float) -> bool:
    if not one or not other:
        return True
    # A token that the other does not list is no likelier than its last.
    last = min(other.values())
    return (
        all(
            abs(value - other.get(token, min(value, last))) <= jitter * (1 - value / 10)
            for token, value in one.items()
            if value > math.log(1e-6)
        )
        and max(one, key=one.__getitem__) in other
    )
