"""Who may talk to the server: programs on this machine, or whoever holds its key."""

import hmac
import ipaddress
import re

from starlette.datastructures import Headers

from quizharness_server.errors import ApiError

_HOST = re.compile(r"(?:\[(?P<v6>[^\]]+)\]|(?P<name>[^:]+))(?::[0-9]*)?")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_caller(headers: Headers, api_key: str | None, *, needs_key: bool) -> None:
    # Browsers send one of these with whatever a page asks for; other clients send neither.
    if "origin" in headers or headers.get("sec-fetch-site", "none") != "none":
        raise ApiError("Web pages may not use this server.", status=403, code="origin_refused")
    if api_key is None:
        _check_host(headers.get("host", ""))
    elif needs_key:
        _check_key(headers.get("authorization", ""), api_key)


def _check_host(header: str) -> None:
    """A page can point its own domain at this machine, but cannot hide the domain's name."""
    host = _HOST.fullmatch(header)
    if host is None or not is_loopback(host["v6"] or host["name"]):
        raise ApiError(
            "Address this server as localhost or 127.0.0.1, or start it with an API key.",
            status=403,
            code="host_refused",
        )


def _check_key(header: str, api_key: str) -> None:
    scheme, _, given = header.partition(" ")
    matches = hmac.compare_digest(given.strip().encode("latin-1"), api_key.encode())
    if scheme.lower() != "bearer" or not matches:
        raise ApiError(
            "The API key is missing or wrong. Send it as `Authorization: Bearer KEY`.",
            status=401,
            code="invalid_api_key",
            headers={"WWW-Authenticate": "Bearer"},
        )
