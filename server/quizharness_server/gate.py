"""What every request passes through: access, admission, and an end when its client leaves."""

import asyncio
import time
from contextlib import AsyncExitStack

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from quizharness_server.access import check_caller
from quizharness_server.errors import ApiError, as_api_error
from quizharness_server.limits import MIB, Budget, Limits
from quizharness_server.metrics import Metrics

# The status that proxies log for a client that left.
_CLIENT_LEFT = 499
_SMALL_BODY_BYTES = MIB // 4


class Gate:
    def __init__(self, app: ASGIApp, limits: Limits, metrics: Metrics, api_key: str | None) -> None:
        self._app = app
        self._limits = limits
        self._metrics = metrics
        self._api_key = api_key
        self._requests = Budget("requests", limits.max_requests)
        self._bodies = Budget("bytes", limits.max_queued_bytes)
        metrics.requests_in_progress.set_function(lambda: self._requests.used)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = time.perf_counter()
        status: int | None = None

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            async with AsyncExitStack() as scope["held"]:
                await self._serve(scope, receive, send_noting_status)
        except ClientDisconnect:
            status = _CLIENT_LEFT
        except Exception as error:
            if status is not None:
                raise
            await as_api_error(error).response()(scope, receive, send_noting_status)
        finally:
            route = getattr(scope.get("route"), "path", "other")
            self._metrics.record(route, status or _CLIENT_LEFT, time.perf_counter() - started)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        check_caller(headers, self._api_key, needs_key=scope["path"] != "/health")
        if scope["method"] != "POST":
            # These do no work, so they are answered even when the queue is full.
            await self._app(scope, receive, send)
            return
        scope["held"].enter_context(self._requests.claim(1))
        body = await self._read_body(Request(scope, receive), scope["held"])
        await self._run_while_connected(scope, body, receive, send)

    async def _read_body(self, request: Request, held: AsyncExitStack) -> bytes:
        self._check_size(int(request.headers.get("content-length", 0)))
        body = bytearray()
        try:
            async with asyncio.timeout(self._limits.max_transfer_seconds):
                async for chunk in request.stream():
                    body += chunk
                    self._check_size(len(body))
                    if len(body) > _SMALL_BODY_BYTES:
                        held.enter_context(self._bodies.claim(len(chunk)))
        except TimeoutError:
            raise ApiError(
                f"The body took over {self._limits.max_transfer_seconds:g} seconds to arrive.",
                status=408,
                code="upload_timeout",
            ) from None
        media_type = request.headers.get("content-type", "").partition(";")[0]
        if body and media_type.strip().lower() != "application/json":
            raise ApiError(
                "Send JSON, with the header `Content-Type: application/json`.",
                status=415,
                code="unsupported_media_type",
            )
        return bytes(body)

    def _check_size(self, size: int) -> None:
        if size > self._limits.max_body_bytes:
            raise ApiError(
                f"The body is over {self._limits.max_body_bytes:,} bytes. Split the request.",
                status=413,
                code="request_too_large",
            )

    async def _run_while_connected(
        self, scope: Scope, body: bytes, receive: Receive, send: Send
    ) -> None:
        inbox: asyncio.Queue[Message] = asyncio.Queue()
        inbox.put_nowait({"type": "http.request", "body": body})
        is_answered = False

        async def send_noting_end(message: Message) -> None:
            nonlocal is_answered
            is_answered = message["type"] == "http.response.body" and not message.get("more_body")
            try:
                async with asyncio.timeout(self._limits.max_transfer_seconds):
                    await send(message)
            except TimeoutError:  # It has stopped reading, and would keep its place for ever.
                raise ClientDisconnect from None

        work = asyncio.ensure_future(self._app(scope, inbox.get, send_noting_end))
        # With the body read, the next message is the disconnect, which also follows a full reply.
        disconnect = asyncio.ensure_future(receive())
        try:
            await asyncio.wait((work, disconnect), return_when=asyncio.FIRST_COMPLETED)
            if not (is_answered or work.done()):
                raise ClientDisconnect
            await work
        finally:
            disconnect.cancel()
            work.cancel()
