"""A fake model server, for tests that need no network, key or weights."""

import itertools
import json
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

from quizharness.testing.dialects import DIALECTS
from quizharness.testing.dialects.standard import CHAT, COMPLETIONS
from quizharness.testing.faults import Fault, Faults, Luck
from quizharness.testing.host import Host, Json, Rejected
from quizharness.testing.model import Model
from quizharness.testing.respondents import Respondent, uniform
from quizharness.testing.wire import Outgoing, intercept, listen

_VLLM_FIELDS = ("logprob_token_ids", "return_tokens_as_token_ids", "add_special_tokens")
_NO_FAULTS = Faults()
_serial = itertools.count(1)


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    path: str
    query: str
    # With names in lower case.
    headers: Mapping[str, str]
    json: Json
    fault: Fault | None


class FakeEndpoint:
    """Enter it to answer httpx's requests to `url` in this process, or `serve` it on a port.

    `quirks` are fields of `Quirks`, laid over the dialect's own. With an `api_key`, requests
    without it get a 401. `root` is the scheme and host to stand in for.
    """

    def __init__(
        self,
        dialect: str = "vllm",
        respondent: Respondent = uniform,
        faults: Faults = _NO_FAULTS,
        *,
        model: str = "fake-chatml",
        api_key: str | None = None,
        root: str | None = None,
        **quirks: Any,
    ) -> None:
        if dialect not in DIALECTS:
            raise ValueError(f"No dialect is called {dialect!r}. Use {', '.join(DIALECTS)}.")
        self._dialect = DIALECTS[dialect]
        self._host = Host(Model(model, respondent, replace(self._dialect.quirks, **quirks)))
        self._api_key = api_key
        self._luck = Luck()
        self._lock = threading.Lock()
        self._exits = ExitStack()
        self._root = root or f"http://{dialect}-{next(_serial)}.invalid"
        self.model = model
        # It may be replaced while the endpoint runs.
        self.faults = faults
        self.requests: list[Request] = []

    @property
    def url(self) -> str:
        return self._root + self._dialect.base

    def __enter__(self) -> Self:
        self._exits.enter_context(intercept(self._root, self._handle))
        return self

    def __exit__(self, *error: object) -> None:
        self._exits.close()

    @contextmanager
    def serve(self, port: int = 0) -> Iterator[Self]:
        """Listen on loopback instead, for other processes and other HTTP clients."""
        with listen(self._handle, port) as self._root:
            yield self

    def _handle(
        self, method: str, target: str, headers: Mapping[str, str], content: bytes
    ) -> Outgoing:
        path, _, query = target.partition("?")
        headers = {name.lower(): value for name, value in headers.items()}
        with self._lock:
            faults = self.faults
            fault = self._luck.draw(faults, target.encode() + content)
            request = Request(method, path, query, headers, json.loads(content or "{}"), fault)
            self.requests.append(request)
            try:
                status, body = 200, self._answer(request)
            except Rejected as error:
                status, body = self._dialect.error(error)
        reply = json.dumps(body).encode()
        wait = status == 429 and faults.retry_after is not None
        return Outgoing(
            status,
            reply[: len(reply) // 2] if fault == "truncated" else reply,
            {"retry-after": f"{faults.retry_after:g}"} if wait else {},
            faults.latency + (faults.slow_seconds if fault == "slow" else 0),
            reset=fault == "reset",
        )

    def _answer(self, request: Request) -> Any:
        if request.fault == "rate_limit":
            raise Rejected("Rate limit reached. Try again shortly.", 429, "rate_limit_exceeded")
        if request.fault == "server_error":
            raise Rejected("The server had an error while processing your request.", 500)
        self._check_key(request.headers)
        standard = rf"^(?:{self._dialect.prefixes})(?=/(?:models|completions|chat/completions)$)"
        name = f"{request.method} {re.sub(standard, '/v1', request.path)}"
        if name not in self._dialect.routes:
            raise Rejected(f"Unexpected endpoint or method. ({name})", 404, "unknown_url")
        is_standard = name in (CHAT, COMPLETIONS)
        reply = self._dialect.routes[name](self._host, self._read(request.json, is_standard))
        return {**reply, **self._dialect.extras} if is_standard else reply

    def _check_key(self, headers: Mapping[str, str]) -> None:
        bearer = headers.get("authorization", "").removeprefix("Bearer ")
        if self._api_key and self._api_key not in (bearer, headers.get("api-key")):
            raise Rejected("Incorrect API key provided.", 401, "invalid_api_key")

    def _read(self, body: Json, is_standard: bool) -> Json:
        """The fields that this server heeds."""
        quirks = self._host.quirks
        model = body.get("model", self.model)
        if quirks.checks_model and model not in (self.model, *quirks.other_models):
            raise Rejected(f"The model `{model}` does not exist.", 404, "model_not_found", "model")
        if body.get("stream"):
            raise Rejected("The fake endpoint does not stream.", param="stream")
        for name in quirks.refused:
            if name in body:
                message = f"Unsupported parameter: '{name}' is not supported with this model."
                raise Rejected(message, code="unsupported_parameter", param=name)
        foreign = set(_VLLM_FIELDS if is_standard else ()) - set(quirks.understands)
        return {k: v for k, v in body.items() if k not in quirks.ignored and k not in foreign}
