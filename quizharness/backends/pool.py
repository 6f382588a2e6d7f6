"""One httpx client, holding one connection, for each request that is out.

httpx's own pool looks at all its connections whenever a request starts or ends, which at 64 of
them costs a quarter of the rate (benchmarks/client.py).
"""

import asyncio
import ssl

import httpx

from quizharness.backends.address import Address
from quizharness.errors import InputError

CONNECT_TIMEOUT = 4.0
_STALL_SECONDS = 0.25


class Pool:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._all: set[httpx.AsyncClient] = set()
        self._idle: list[httpx.AsyncClient] = []
        self._moved = False
        self._sweeper: asyncio.Task[None] | None = None
        if address.base.startswith("https"):
            self._tls = httpx.create_ssl_context()
        else:
            # Loading the authorities takes longer than a whole probe of a local server.
            self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            self._sweeper = asyncio.create_task(self._sweep())

    @property
    def in_use(self) -> int:
        return len(self._all) - len(self._idle)

    def take(self) -> httpx.AsyncClient:
        return self._idle.pop() if self._idle else self._new_client()

    def give_back(self, client: httpx.AsyncClient) -> None:
        self._idle.append(client)
        self._moved = True

    async def close(self) -> None:
        if self._sweeper:
            self._sweeper.cancel()
            await asyncio.wait([self._sweeper])
        while self._all:
            await self._all.pop().aclose()

    async def _sweep(self) -> None:
        """A server with one thread waits on our idle connection while our other requests wait."""
        while True:
            self._moved = False
            await asyncio.sleep(_STALL_SECONDS)
            while self._idle and self.in_use and not self._moved:
                client = self._idle.pop()
                self._all.remove(client)
                await client.aclose()

    def _new_client(self) -> httpx.AsyncClient:
        try:
            client = httpx.AsyncClient(
                headers={"content-type": "application/json", **self._address.headers},
                verify=self._tls,
                timeout=httpx.Timeout(None, connect=CONNECT_TIMEOUT),
                # A proxy's loopback is not ours.
                trust_env=not self._address.is_loopback,
            )
        except (ImportError, ValueError, httpx.InvalidURL):
            raise InputError(
                "The proxy in HTTP_PROXY, HTTPS_PROXY or ALL_PROXY cannot be used. Check its URL; "
                'a SOCKS proxy needs: pip install "httpx[socks]"'
            ) from None
        self._all.add(client)
        return client
