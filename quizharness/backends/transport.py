"""Sending one request until it succeeds, or until it is clear that it will not."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import httpx

from quizharness.backends.address import Address
from quizharness.backends.faults import (
    Doubtful,
    Fault,
    Throttled,
    TimedOut,
    Transient,
    Unreachable,
    decode,
)
from quizharness.backends.limiter import Limiter
from quizharness.backends.meter import Meter
from quizharness.backends.pool import Pool
from quizharness.backends.retries import LONGEST_RETRY_AFTER, TRIES, retry
from quizharness.backends.shapes import usage_of
from quizharness.errors import EndpointError

T = TypeVar("T")
Json = dict[str, Any]

LOOKUP_TIMEOUT = 10.0
# So many faults with no success between them raise the question whether the server works at all.
_SUSPICIOUS_STREAK = 8


class Transport:
    def __init__(self, address: Address, limiter: Limiter, meter: Meter, timeout: float) -> None:
        self.address = address
        self.limiter = limiter
        self.meter = meter
        # How long the server may answer nothing at all; None waits for ever.
        self.timeout: float | None = timeout
        self.answered_at = 0.0
        # For each path that has worked, the first request that did.
        self._proven: dict[str, Callable[[], Awaitable[object]]] = {}
        self._probing = False
        self._streak = 0
        self._health = asyncio.Lock()
        self._broken = ""
        self._pool = Pool(address)

    async def close(self) -> None:
        await self._pool.close()

    @contextmanager
    def probing(self) -> Iterator[None]:
        """Some servers crash on every path or field that they do not know."""
        self._probing = True
        try:
            yield
        finally:
            self._probing = False

    async def get(self, path: str, parse: Callable[[Any], T]) -> T:
        return await self._request(path, None, parse, 0, TRIES)

    async def post(
        self, path: str, body: Json, parse: Callable[[Any], T], cost: int = 0, tries: int = TRIES
    ) -> T:
        """`cost` is an estimate of the tokens that it will use. `parse` may raise a `Fault`."""
        return await self._request(path, json.dumps(body).encode(), parse, cost, tries)

    async def _request(
        self, path: str, content: bytes | None, parse: Callable[[Any], T], cost: int, tries: int
    ) -> T:
        turn = partial(self._take_turn, self.limiter.ticket(), path, content, parse, cost)
        # Until something has worked, no health check can wait out a fault in this request's place.
        return await self._persist(tries, turn, hurried=self._probing and bool(self._proven))

    async def _persist(self, tries: int, attempt: Callable[[], Awaitable[T]], hurried: bool) -> T:
        try:
            return await retry(tries, attempt, hurried=hurried)
        except Unreachable as fault:
            raise EndpointError(
                f"Cannot reach {self.address.base}: {fault}\nCheck that the server is running and "
                "that --api is right, then run the same command again."
            ) from None
        except Throttled as fault:
            raise EndpointError(
                f"{self.address.base} keeps limiting the rate ({fault}). Run the same command "
                "again later, perhaps with a lower --concurrency."
            ) from None

    async def _take_turn(
        self, ticket: int, path: str, content: bytes | None, parse: Callable[[Any], T], cost: int
    ) -> T:
        await self.limiter.enter(ticket)
        sent_at = time.monotonic()
        try:
            if self._streak >= _SUSPICIOUS_STREAK and self._proven:
                await self._require_health(path)
            result = await self._attempt(path, content, parse, cost)
        except Throttled as fault:
            self.limiter.throttled(sent_at, min(fault.retry_after, LONGEST_RETRY_AFTER))
            raise
        except (Transient, Doubtful) as fault:
            if path in self._proven or isinstance(fault, Transient):
                self._streak += _SUSPICIOUS_STREAK if isinstance(fault, TimedOut) else 1
            raise
        finally:
            self.limiter.leave()
        self.limiter.succeeded()
        return result

    async def _attempt(
        self, path: str, content: bytes | None, parse: Callable[[Any], T], cost: int
    ) -> T:
        body = decode(await self._send(path, content), self.address, path in self._proven)
        if cost:
            self.meter.charge(usage_of(body), cost)
        result = self._parse(path, body, parse)
        if path not in self._proven:
            self._proven[path] = partial(self._attempt, path, content, parse, cost)
        self.answered_at, self._streak = time.monotonic(), 0
        return result

    async def _require_health(self, path: str) -> None:
        """Tell prompts that break a server from a broken server: repeat what once worked."""
        worked = self._proven.get(path) or next(iter(self._proven.values()))
        async with self._health:
            if self._streak >= _SUSPICIOUS_STREAK and not self._broken:
                try:
                    await self._persist(TRIES, worked, hurried=False)
                except Fault as fault:
                    self._broken = (
                        f"{self.address.base} now fails every request: {fault}\nLook at the "
                        "server's log, then run the same command again."
                    )
        if self._broken:
            raise EndpointError(self._broken)

    def _parse(self, path: str, body: Any, parse: Callable[[Any], T]) -> T:
        try:
            return parse(body)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
            fault = Transient if path in self._proven else Doubtful
            raise fault("The reply does not have the expected shape.") from None

    async def _send(self, path: str, content: bytes | None) -> httpx.Response:
        client = self._pool.take()
        patience = self.timeout and (self.timeout if content else min(self.timeout, LOOKUP_TIMEOUT))
        try:
            async with asyncio.timeout(None) as deadline:
                watch = _Watch(self, deadline, patience)
                try:
                    method = "POST" if content else "GET"
                    return await client.request(method, self.address.url(path), content=content)
                finally:
                    watch.stop()
        except TimeoutError:
            raise TimedOut(f"The server answered nothing for {patience:g} s.") from None
        except httpx.RequestError as error:
            raise self._translate(error) from None
        finally:
            self._pool.give_back(client)

    def _translate(self, error: httpx.RequestError) -> Exception:
        said = self.address.redact(str(error)) or type(error).__name__
        if "CERTIFICATE_VERIFY_FAILED" in said:
            return EndpointError(
                f"The TLS certificate of {self.address.base} is not trusted: {said}\nTo trust a "
                "private authority, name its certificate in SSL_CERT_FILE."
            )
        if isinstance(error, httpx.ConnectTimeout) and self._pool.in_use > 1:
            return Throttled("Its queue of connections is full.")
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
            return Unreachable(said)
        return Transient(f"The connection broke: {said}")


class _Watch:
    """Ends a request once the server has been silent. One that answers others has a queue."""

    def __init__(self, transport: Transport, deadline: asyncio.Timeout, patience: float | None):
        self._transport = transport
        self._deadline = deadline
        self._loop = asyncio.get_running_loop()
        self._timer = self._loop.call_later(patience, self._check, patience) if patience else None

    def _check(self, patience: float) -> None:
        left = self._transport.answered_at + patience - time.monotonic()
        if left > 0:
            self._timer = self._loop.call_later(left, self._check, patience)
        else:
            self._deadline.reschedule(self._loop.time())

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
