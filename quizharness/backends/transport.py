"""Sending one request until it succeeds, or until it is clear that it will not."""

import asyncio
import json
import random
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import Any, TypeVar

import httpx
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from quizharness.backends.address import Address
from quizharness.backends.faults import (
    Doubtful,
    Throttled,
    TimedOut,
    Transient,
    Unreachable,
    decode,
)
from quizharness.backends.limiter import Limiter
from quizharness.backends.meter import Meter
from quizharness.backends.shapes import usage_of
from quizharness.errors import EndpointError, InputError

T = TypeVar("T")
Json = dict[str, Any]

# When 3 requests in 10 fail, 12 tries lose one request in two million.
TRIES = 12
QUICK_TRIES = 4
FIRST_WAIT = 0.1
LONGEST_WAIT = 2.0
# Rate limits count by the minute, so their waits must add up to more than one.
LONGEST_THROTTLED_WAIT = 60.0
LONGEST_RETRY_AFTER = 120.0
CONNECT_TIMEOUT = 4.0
UNREACHABLE_SECONDS = 2.0
LOOKUP_TIMEOUT = 10.0


class Transport:
    def __init__(self, address: Address, limiter: Limiter, meter: Meter, timeout: float) -> None:
        self.address = address
        self.limiter = limiter
        self.meter = meter
        # How long the server may answer nothing at all; None waits for ever.
        self.timeout: float | None = timeout
        self.answered_at = 0.0
        self._proven: set[str] = set()
        self._tls = httpx.create_ssl_context()
        # One client, holding one connection, for each request that is out: a shared pool spends
        # time on every pair of connections whenever a request starts or ends.
        self._idle: list[httpx.AsyncClient] = []
        self._clients = AsyncExitStack()

    async def close(self) -> None:
        await self._clients.aclose()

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
        retrying = AsyncRetrying(
            retry=retry_if_exception_type((Transient, Doubtful)),
            stop=_Patience(tries),
            wait=_wait,
            reraise=True,
        )
        try:
            return await retrying(self._attempt, self.limiter.ticket(), path, content, parse, cost)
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

    async def _attempt(
        self, ticket: int, path: str, content: bytes | None, parse: Callable[[Any], T], cost: int
    ) -> T:
        await self.limiter.enter(ticket)
        sent_at = time.monotonic()
        try:
            async with self.meter.reserve(cost):
                response = await self._send(path, content)
                body = decode(response, self.address, path in self._proven)
                if cost:
                    self.meter.charge(usage_of(body), cost)
            result = self._parse(path, body, parse)
            self._proven.add(path)
            self.answered_at = time.monotonic()
            self.limiter.succeeded()
            return result
        except Throttled as fault:
            self.limiter.throttled(sent_at, min(fault.retry_after, LONGEST_RETRY_AFTER))
            raise
        finally:
            self.limiter.leave()

    def _parse(self, path: str, body: Any, parse: Callable[[Any], T]) -> T:
        try:
            return parse(body)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
            fault = Transient if path in self._proven else Doubtful
            raise fault("The reply does not have the expected shape.") from None

    async def _send(self, path: str, content: bytes | None) -> httpx.Response:
        client = self._idle.pop() if self._idle else self._new_client()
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
            self._idle.append(client)

    def _translate(self, error: httpx.RequestError) -> Exception:
        said = self.address.redact(str(error)) or type(error).__name__
        if "CERTIFICATE_VERIFY_FAILED" in said:
            return EndpointError(
                f"The TLS certificate of {self.address.base} is not trusted: {said}\nTo trust a "
                "private authority, name its certificate in SSL_CERT_FILE."
            )
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
            return Unreachable(said)
        return Transient(f"The connection broke: {said}")

    def _new_client(self) -> httpx.AsyncClient:
        try:
            client = httpx.AsyncClient(
                headers={"content-type": "application/json", **self.address.headers},
                verify=self._tls,
                timeout=httpx.Timeout(None, connect=CONNECT_TIMEOUT),
                # A proxy's loopback is not ours.
                trust_env=not self.address.is_loopback,
            )
        except (ImportError, ValueError, httpx.InvalidURL):
            raise InputError(
                "The proxy in HTTP_PROXY, HTTPS_PROXY or ALL_PROXY cannot be used. Check its URL; "
                'a SOCKS proxy needs: pip install "httpx[socks]"'
            ) from None
        self._clients.push_async_callback(client.aclose)
        return client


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


class _Patience:
    """Says when to stop trying. Each kind of fault has its own allowance."""

    def __init__(self, tries: int) -> None:
        self._left = {Throttled: TRIES, Unreachable: TRIES, TimedOut: 2, Doubtful: QUICK_TRIES}
        self._others = tries
        self._reached_at: float | None = None

    def __call__(self, state: RetryCallState) -> bool:
        fault = _fault(state)
        if isinstance(fault, Transient) and fault.retry_after > LONGEST_RETRY_AFTER:
            return True
        if not isinstance(fault, Unreachable):
            self._reached_at = None
        elif self._reached_at is None:
            self._reached_at = time.monotonic()
        elif time.monotonic() - self._reached_at > UNREACHABLE_SECONDS:
            return True
        for kind in self._left:
            if isinstance(fault, kind):
                self._left[kind] -= 1
                return not self._left[kind]
        self._others -= 1
        return not self._others


def _fault(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _wait(state: RetryCallState) -> float:
    fault = _fault(state)
    if isinstance(fault, Transient) and fault.retry_after:
        return fault.retry_after + random.uniform(0, FIRST_WAIT)
    longest = LONGEST_THROTTLED_WAIT if isinstance(fault, Throttled) else LONGEST_WAIT
    return min(longest, FIRST_WAIT * 2.0 ** (state.attempt_number - 1)) * random.uniform(0.5, 1)
