"""Finding out which kind of server this is, and which of its models is meant."""

from collections.abc import Sequence
from typing import Any

import httpx

from quizharness.backends.dialects import DIALECTS
from quizharness.backends.dialects.generic import Dialect
from quizharness.backends.faults import Denied, Refused, Transient
from quizharness.backends.transport import Json, Transport
from quizharness.blocking import all_of
from quizharness.errors import EndpointError, InputError


def by_name_or_host(name: str | None, url: httpx.URL) -> type[Dialect] | None:
    if name is None:
        host = f".{url.host}"
        found = (d for d in DIALECTS.values() if host.endswith(tuple(f".{h}" for h in d.hosts)))
        return next(found, None)
    if name not in DIALECTS:
        raise InputError(f'There is no dialect "{name}". Choose from: {", ".join(DIALECTS)}.')
    return DIALECTS[name]


async def recognise(transport: Transport, kind: type[Dialect] | None, model: str | None) -> Dialect:
    # A service's list is long, lacks its aliases, and may be closed to a key that can do the rest.
    listed = [] if kind and kind.hosts and model else await _list_models(transport, model)
    server = (kind or await _by_signs(transport, listed))(transport)
    await server.inspect(listed, model)
    return server


async def _list_models(transport: Transport, model: str | None) -> list[Json]:
    def parse(body: Any) -> list[Json]:
        entries = body if isinstance(body, list) else body["data"] or []
        return [entry for entry in entries if isinstance(entry["id"], str)]

    try:
        return await transport.get("models", parse)
    except Refused:
        return []
    except Denied:
        if model is None:
            raise
        return []
    except Transient as fault:
        raise EndpointError(
            f"{transport.address.base} is not ready: {fault}\nWait until it has loaded its model, "
            "then run the same command again."
        ) from None


async def _by_signs(transport: Transport, listed: Sequence[Json]) -> type[Dialect]:
    for kind in DIALECTS.values():
        if listed and all(map(kind.lists, listed)):
            return kind
    signed = [(kind, *kind.sign) for kind in DIALECTS.values() if kind.sign]
    pages = await all_of(Dialect(transport).look_up(path) for _, path, _ in signed)
    for (kind, _, key), page in zip(signed, pages, strict=True):
        if key in page and kind.confirms(page):
            return kind
    return Dialect
