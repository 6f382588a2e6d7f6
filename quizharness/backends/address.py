"""Where a server is, and which key may be sent to it."""

import base64
import os
import re
from dataclasses import dataclass, field

import httpx

from quizharness.backends.base import Connection
from quizharness.errors import InputError

_ROUTE = re.compile(r"/(chat/completions|completions|models)$")
_API_PATH = re.compile(r"/(v\d\w*|beta|openai|openai/deployments/[^/]+)$")
_LOOPBACK = re.compile(r"localhost|::1|0\.0\.0\.0|127(\.\d+){3}")
_HEADER_NAME = re.compile(r"[!#$%&'*+.^`|~\w-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[ -~]*")
_OPENAI = "https://api.openai.com"
_SHORTEST_SECRET = 6


@dataclass(frozen=True, slots=True)
class Address:
    # What stands before /chat/completions. It holds no credentials and no query.
    base: str
    query: str = field(default="", repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)
    # What to tell a user whose key is refused.
    key_advice: str = ""

    def url(self, path: str) -> str:
        """A path with a leading slash starts at the server's root, any other at `base`."""
        if path.startswith("/"):
            return self.base.removesuffix("/v1") + path + self.query
        return f"{self.base}/{path}{self.query}"

    @property
    def is_loopback(self) -> bool:
        return bool(_LOOPBACK.fullmatch(httpx.URL(self.base).host))

    def redact(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, "[hidden]")
        return text


def parse_url(api: str) -> httpx.URL:
    problem = InputError(
        "--api must be a URL such as http://localhost:8080 or https://api.openai.com/v1."
    )
    try:
        url = httpx.URL(api.strip())
    except httpx.InvalidURL:
        raise problem from None
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise problem
    return url


def locate(url: httpx.URL, connection: Connection, usual_path: str, key_header: str) -> Address:
    path = _ROUTE.sub("", url.path.rstrip("/"))
    if not _API_PATH.search(path):
        path += "/v1" if path else usual_path
    variable = _key_variable(url, connection.api_key_env)
    key = os.environ.get(variable, "").strip()
    if connection.api_key_env and not key:
        # Not named, since people type the key itself here.
        raise InputError("The environment variable that --api-key-env names is empty or not set.")

    headers = {}
    if key:
        headers[key_header] = f"Bearer {key}" if key_header == "authorization" else key
    login = ""
    if url.userinfo:
        login = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
        headers["authorization"] = f"Basic {login}"
    headers |= {name.strip().lower(): value.strip() for name, value in connection.headers.items()}
    if not all(
        _HEADER_NAME.fullmatch(n) and _HEADER_VALUE.fullmatch(v) for n, v in headers.items()
    ):
        raise InputError(
            f"A header, or the key in {variable}, holds a character that HTTP does not allow."
        )

    secrets = {key, login, url.password}
    secrets |= {value for name, value in url.params.items() if name != "api-version"}
    secrets |= {value.strip().rpartition(" ")[2] for value in connection.headers.values()}
    return Address(
        base=f"{url.scheme}://{url.netloc.decode()}{path}",
        query=f"?{url.query.decode()}" if url.query else "",
        headers=headers,
        secrets=tuple(sorted((s for s in secrets if len(s) >= _SHORTEST_SECRET), key=len)[::-1]),
        key_advice=(
            f"Check the key in {variable}."
            if key
            else f"Put a key in {variable}, or name another variable with --api-key-env."
        ),
    )


def _key_variable(url: httpx.URL, named: str | None) -> str:
    if named:
        return named
    owners = (_OPENAI, os.environ.get("OPENAI_BASE_URL", ""))
    takes_openai_key = any(_same_origin(url, owner) for owner in owners)
    if takes_openai_key and (os.getenv("OPENAI_API_KEY") or not os.getenv("QUIZHARNESS_API_KEY")):
        return "OPENAI_API_KEY"
    return "QUIZHARNESS_API_KEY"


def _same_origin(url: httpx.URL, other: str) -> bool:
    try:
        owner = parse_url(other)
    except InputError:
        return False
    return (url.scheme, url.host, url.port) == (owner.scheme, owner.host, owner.port)
