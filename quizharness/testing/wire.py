"""Two ways to put a fake before a client: inside httpx, and on a loopback port."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import respx


@dataclass(frozen=True)
class Outgoing:
    status: int = 200
    content: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)
    delay: float = 0.0
    reset: bool = False


# From the method, the path with its query, the headers and the body.
Handler = Callable[[str, str, Mapping[str, str], bytes], Outgoing]
_JSON = {"content-type": "application/json"}


@dataclass
class _Delayed(httpx.SyncByteStream, httpx.AsyncByteStream):
    """Waits where it is read, so that one route serves blocking and async clients alike."""

    outgoing: Outgoing
    timeout: float

    def __iter__(self) -> Iterator[bytes]:
        time.sleep(min(self.outgoing.delay, self.timeout))
        yield self._arrive()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        await asyncio.sleep(min(self.outgoing.delay, self.timeout))
        yield self._arrive()

    def _arrive(self) -> bytes:
        if self.outgoing.delay > self.timeout:
            raise httpx.ReadTimeout("timed out")
        return self.outgoing.content


def intercept(root: str, handle: Handler) -> respx.MockRouter:
    """While the router is entered, httpx reaches `handle` at `root`, and no network."""

    def respond(request: httpx.Request) -> httpx.Response:
        target = request.url.raw_path.decode()
        outgoing = handle(request.method, target, request.headers, request.content)
        if outgoing.reset:
            raise httpx.ReadError("Connection reset by peer")
        timeout = request.extensions.get("timeout", {}).get("read") or float("inf")
        headers, stream = {**_JSON, **outgoing.headers}, _Delayed(outgoing, timeout)
        return httpx.Response(outgoing.status, headers=headers, stream=stream)

    address = httpx.URL(root)
    router = respx.mock(assert_all_called=False)
    port = address.port or (443 if address.scheme == "https" else 80)
    router.route(host=address.host, port=port).mock(side_effect=respond)
    return router


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


@contextmanager
def listen(handle: Handler, port: int = 0) -> Iterator[str]:
    """Serve `handle` on loopback, and give the root address."""
    stopped = threading.Event()

    class Connection(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle(self) -> None:
            with suppress(ConnectionError):
                super().handle()

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            outgoing = handle(self.command, self.path, dict(self.headers), body)
            if stopped.wait(outgoing.delay) or outgoing.reset:
                self.close_connection = True
                return
            self.send_response_only(outgoing.status)
            length = {"content-length": str(len(outgoing.content))}
            for name, value in {**_JSON, **outgoing.headers, **length}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(outgoing.content)

        do_GET = do_POST

    with _Server(("127.0.0.1", port), Connection) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            stopped.set()
            server.shutdown()
