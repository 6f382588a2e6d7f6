"""Recording what a real server answers, and answering with that later."""

import hashlib
import json
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import httpx
from pydantic import BaseModel, ConfigDict, ValidationError

from quizharness.errors import EndpointError, InputError
from quizharness.files import write_atomically

_PLAIN_HEADERS = {"host", "connection", "user-agent", "accept", "accept-encoding"}
_PLAIN_HEADERS |= {"content-type", "content-length"}
_SHORTEST_SECRET = 6


class Exchange(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    # The method, the path and a digest of the body. The host, query and headers are left out.
    request: str
    # None where the connection broke.
    status: int | None
    reply: str

    @property
    def is_mishap(self) -> bool:
        if self.status is None or self.status in (408, 429) or self.status >= 500:
            return True
        try:
            json.loads(self.reply)
        except ValueError:
            return self.status == 200
        return False


@contextmanager
def record(path: str | Path) -> Iterator[None]:
    """Save the replies to quizharness's requests. No key, header or prompt is stored."""
    exchanges: list[Exchange] = []
    send = httpx.AsyncHTTPTransport.handle_async_request

    async def listen(transport: httpx.AsyncHTTPTransport, request: httpx.Request) -> httpx.Response:
        try:
            response = await send(transport, request)
            await response.aread()
        except httpx.TransportError:
            exchanges.append(Exchange(request=_name(request), status=None, reply=""))
            raise
        reply = _without_secrets(response, request)
        exchanges.append(Exchange(request=_name(request), status=response.status_code, reply=reply))
        return response

    with patch.object(httpx.AsyncHTTPTransport, "handle_async_request", listen):
        try:
            yield
        finally:
            # A mishap that a retry got past would only make the replay wait.
            answered = {each.request for each in exchanges if not each.is_mishap}
            kept = [e for e in exchanges if not (e.is_mishap and e.request in answered)]
            if kept:
                lines = "".join(f"{each.model_dump_json()}\n" for each in kept)
                write_atomically(Path(path), lines.encode())


@contextmanager
def replay(path: str | Path) -> Iterator[None]:
    """Answer from a recording, and never from the network. Each reply is given once."""
    waiting: defaultdict[str, deque[Exchange]] = defaultdict(deque)
    for exchange in _read(Path(path)):
        waiting[exchange.request].append(exchange)

    async def answer(transport: httpx.AsyncHTTPTransport, request: httpx.Request) -> httpx.Response:
        if not (replies := waiting[_name(request)]):
            raise EndpointError(
                f"{path} holds no reply to this {request.method} {request.url.path}. The quiz, "
                "the settings or quizharness have changed since it was made: record it again."
            )
        exchange = replies.popleft()
        if exchange.status is None:
            raise httpx.ReadError("The connection broke here when this was recorded.")
        headers = {"content-type": "application/json"}
        return httpx.Response(exchange.status, headers=headers, text=exchange.reply)

    with patch.object(httpx.AsyncHTTPTransport, "handle_async_request", answer):
        yield


def _name(request: httpx.Request) -> str:
    digest = hashlib.sha256(request.content).hexdigest()[:32]
    return f"{request.method} {request.url.path} {digest}"


def _without_secrets(response: httpx.Response, request: httpx.Request) -> str:
    # These may quote a part of the key, which no search for the whole would find.
    if response.status_code in (401, 403):
        return json.dumps({"error": {"message": response.reason_phrase}})
    given = [value for name, value in request.headers.items() if name not in _PLAIN_HEADERS]
    text = response.text
    for value in (*given, *request.url.params.values()):
        if len(secret := value.rpartition(" ")[2]) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[hidden]")
    return text


def _read(path: Path) -> Iterator[Exchange]:
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror}). Record it first.") from None
    for number, line in enumerate(lines, 1):
        try:
            yield Exchange.model_validate_json(line)
        except ValidationError:
            raise InputError(f"{path}:{number}: not a recorded reply. Record it again.") from None
