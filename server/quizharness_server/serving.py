"""The server's life: take a port, load a model, serve, drain."""

import gc
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import closing, suppress

import uvicorn

from quizharness_server.access import is_loopback
from quizharness_server.limits import Limits
from quizharness_server.options import API_KEY_VARIABLE, ServerOptions, StartupError

DRAIN_SECONDS = 60
# Longer than clients keep an idle connection, so that none is closed just as it is reused.
_KEEP_ALIVE_SECONDS = 120
_BACKLOG = 2048


def listen(host: str, port: int, api_key: str | None) -> socket.socket:
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        if api_key is None and not is_loopback(str(address[0])):
            raise StartupError(
                f"Listening on {host} lets other machines in, so it needs an API key. "
                f"Set {API_KEY_VARIABLE}, or leave out --host."
            )
        listener = socket.create_server(address, family=family, backlog=_BACKLOG)
    except (OSError, UnicodeError) as error:
        raise StartupError(
            f"Cannot listen on {host}:{port}: {error}. Choose another --host or --port."
        ) from error
    # asyncio sets this only on sockets of its own making; without it a reply can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve_model(
    options: ServerOptions,
    listener: socket.socket,
    api_key: str | None,
    on_ready: Callable[[str], None],
) -> None:
    """Serves until SIGTERM or Ctrl-C. A client that connects during loading waits for it."""
    # Start-up makes objects that stay, and collecting among them wastes most of a second.
    gc.disable()
    # These take seconds to import, so they come after whatever can fail at once.
    from quizharness_server.app import create_app
    from quizharness_server.engine import start_engine
    from quizharness_server.engine.loading import LoadError, load_model
    from quizharness_server.service import Service

    try:
        loaded = load_model(
            options.model,
            revision=options.revision,
            device=options.device,
            dtype=options.dtype,
            trust_remote_code=options.trust_remote_code,
        )
        engine = start_engine(loaded, cache_bytes=options.cache_bytes)
    except LoadError as error:
        raise StartupError(str(error)) from error
    usual = Limits()
    limits = Limits(
        max_pixels=options.max_pixels or usual.max_pixels,
        max_requests=options.max_requests or usual.max_requests,
    )
    with closing(engine), suppress(KeyboardInterrupt):
        config = uvicorn.Config(
            create_app(Service(loaded, engine, limits), api_key),
            log_level="warning",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            backlog=_BACKLOG,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
        # Spares every later collection a walk through torch and transformers.
        gc.freeze()
        gc.enable()
        # uvicorn drains, then raises the signal again; a drained server has done nothing wrong.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        on_ready(url_of(listener))
        uvicorn.Server(config).run([listener])
