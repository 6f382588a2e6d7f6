"""What is settled before the server starts. Only the standard library is imported here."""

from dataclasses import dataclass
from importlib.util import find_spec

API_KEY_VARIABLE = "QUIZHARNESS_SERVER_KEY"
_EXTRA_MODULES = (
    "torch",
    "transformers",
    "fastapi",
    "uvicorn",
    "PIL",
    "prometheus_client",
    "psutil",
)


class StartupError(Exception):
    """The server cannot start; the message is one line and names the remedy."""


@dataclass(frozen=True, slots=True)
class ServerOptions:
    model: str
    revision: str | None = None
    device: str | None = None
    dtype: str | None = None
    trust_remote_code: bool = False
    cache_bytes: int | None = None
    max_pixels: int | None = None
    max_requests: int | None = None


def is_installed() -> bool:
    """Whether the libraries of the "server" extra are there, without importing them."""
    return all(map(find_spec, _EXTRA_MODULES))
