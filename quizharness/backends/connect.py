"""From a URL, or just a model's name, to a backend that is ready to be asked."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace

from quizharness.backends.address import Address, locate, parse_url
from quizharness.backends.base import Backend, Connection
from quizharness.backends.choose import best_of
from quizharness.backends.dialects.bundled import Bundled
from quizharness.backends.dialects.generic import Dialect
from quizharness.backends.faults import Fault
from quizharness.backends.limiter import Limiter
from quizharness.backends.meter import Meter
from quizharness.backends.recognise import by_name_or_host, recognise
from quizharness.backends.remote import RemoteBackend
from quizharness.backends.transport import Transport
from quizharness.backends.vision import refuses_images
from quizharness.errors import EndpointError, InputError
from quizharness.quiz.model import Question


@asynccontextmanager
async def connect(
    connection: Connection, *, images: bool = False, sample: Question | None = None
) -> AsyncIterator[Backend]:
    """Probe the server, starting the bundled one if there is no `api`.

    With `images`, a route that carries them is chosen, and a text-only model is refused.
    `sample` is a question of the quiz, tried where the probe's own gets no usable reply.
    """
    if connection.concurrency is not None and connection.concurrency < 1:
        raise InputError("--concurrency must be at least 1.")
    if images and connection.route == "raw":
        raise InputError("Images cannot go in a raw prompt. Leave out --route raw.")
    async with AsyncExitStack() as stack:
        kind: type[Dialect] | None
        if connection.api is None:
            kind, model = Bundled, None
            address = Address(f"{(await _start(connection, stack)).removesuffix('/v1')}/v1")
        else:
            url = parse_url(connection.api)
            kind, model = by_name_or_host(connection.dialect, url), connection.model
            usual = kind or Dialect
            address = locate(url, connection, usual.usual_path, usual.key_header)
        limiter = Limiter(connection.concurrency or Dialect.concurrency)
        transport = Transport(address, limiter, Meter(connection.token_budget), connection.timeout)
        stack.push_async_callback(transport.close)
        try:
            with transport.probing():
                server = await recognise(transport, kind, model)
        except Fault as fault:
            raise EndpointError(f"{address.base} does not describe its model: {fault}") from None
        limiter.resize(connection.concurrency or server.concurrency)
        if connection.api is None:
            server.facts = replace(server.facts, url="")
        yield await _choose_route(server, connection, images, sample)


async def _start(connection: Connection, stack: AsyncExitStack) -> str:
    from quizharness.backends.local import local_server

    if connection.model is None:
        raise InputError("Name a model with --model, or a running server with --api.")
    server = local_server(
        connection.model,
        device=connection.device,
        dtype=connection.dtype,
        revision=connection.revision,
        trust_remote_code=connection.trust_remote_code,
        max_pixels=connection.max_pixels,
    )
    return await stack.enter_async_context(server)


async def _choose_route(
    server: Dialect, connection: Connection, images: bool, sample: Question | None
) -> RemoteBackend:
    routes = server.routes()
    wanted = "chat" if images else connection.route
    chosen = [route for route in routes if wanted in (None, route.kind)]
    chosen = [route for route in chosen if route.carries_images or not images]
    if not chosen:
        raise InputError(
            f"{server.title} has no {wanted} route that can be used. Leave out --route."
        )
    if images and server.facts.vision is False:
        raise _text_only(server, "")
    findings = await best_of(chosen, sample)
    if images and server.facts.vision is None and (why := await refuses_images(findings)):
        raise _text_only(server, f" ({why})")
    return RemoteBackend(findings, [route for route in chosen if route.kind == "chat"], sample)


def _text_only(server: Dialect, why: str) -> InputError:
    return InputError(
        f"This quiz has images, but {server.facts.model} is a text-only model{why}. Choose a "
        "vision-language model."
    )
