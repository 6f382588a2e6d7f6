"""What a failed request means: try again, give up on this request, or stop the run."""

import json
import math
import re
import time
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from quizharness.backends.address import Address
from quizharness.errors import EndpointError

_TOO_LONG = re.compile(
    r"context[_ ](length|size|window)|exceed_context|maximum (model|prompt) length"
    r"|(?<!took )too long|too many tokens|input token count"
    r"|`inputs` (tokens|must have less)|max_model_len",
    re.I,
)
_NO_QUOTA = re.compile(
    r"insufficient[_ ](quota|balance|credit)|credit balance|billing[_ ]hard[_ ]limit"
    r"|requests per day|tokens per day|per-day",
    re.I,
)
_BAD_KEY = re.compile(r"(invalid|incorrect|valid)[_ ]api[_ ]key|api key not valid", re.I)
_NO_MODEL = re.compile(
    r"model_not_(found|available)|deploymentnotfound|model not exist|not a valid model"
    r"|no models? (is )?loaded|unknown model"
    r"|\bmodel:? \S* ?(is not found|not found|does not exist)",
    re.I,
)
# A 403 that concerns this request, not the key.
_FORBIDDEN_HERE = re.compile(r"logprobs|moderation|flagged", re.I)
_PASSING = re.compile(r"overload|rate.?limit|time.?out|timed out|unavailable|try again", re.I)
_LASTING = re.compile(r"not support|unsupported|not implemented|not allowed|must be", re.I)
_NO_ROUTE = re.compile(r"unexpected endpoint|unknown (path|route|url)|not found", re.I)
_MESSAGE_LIMIT = 400


class Fault(Exception):
    """One request failed. Others may still work."""


class Refused(Fault):
    """The same request would fail again."""


class TooLong(Refused):
    pass


class Doubtful(Refused):
    """It looks like a refusal but may be a hiccup, so it gets a few more tries."""


class NoLogprobs(Doubtful):
    def __init__(self, prompt_tokens: int) -> None:
        super().__init__("The reply holds no logprobs.")
        self.prompt_tokens = prompt_tokens


class Transient(Fault):
    def __init__(self, message: str, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Busy(Transient):
    """Time may cure it. A crash, by contrast, is cured by the next try or not at all."""


class Throttled(Busy):
    pass


class Unreachable(Busy):
    pass


class TimedOut(Transient):
    pass


class Denied(EndpointError):
    """The key or the model is refused."""


def decode(response: httpx.Response, address: Address, proven: bool) -> Any:
    """The reply's JSON, unless it is an error. `proven`: this path has worked before."""
    try:
        body = json.loads(response.content)
    except (ValueError, RecursionError):
        body = response.text
        if response.is_success:
            # Some servers answer every unknown path with a page.
            fault = Transient if proven or body.startswith(("{", "[")) else Doubtful
            raise fault("The reply is not valid JSON.") from None
    if not response.is_success:
        raise _classify(response.status_code, body, response, address)
    if error := _error_inside(body):
        code = str(error.get("code")) if isinstance(error, dict) else ""
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else 200
        fault_inside = _classify(status, {"error": error}, response, address)
        if proven and status == 200 and isinstance(fault_inside, Doubtful):
            raise Transient(str(fault_inside))
        raise fault_inside
    return body


def _error_inside(body: Any) -> Any:
    if not isinstance(body, dict):
        return None
    if body.get("object") == "error":
        return body
    choices = body.get("choices")
    for holder in (body, *(choices if isinstance(choices, list) else ())):
        # A table of token probabilities may well list the word "error".
        if isinstance(holder, dict) and isinstance(error := holder.get("error"), str | dict):
            return error
    return None


def _classify(status: int, body: Any, response: httpx.Response, address: Address) -> Exception:
    said = " ".join(address.redact(_message(body)).split())[:_MESSAGE_LIMIT]
    message = f"HTTP {response.status_code}: {said or response.reason_phrase}"
    where = f"{address.base} answered {message}\n"
    if 300 <= status < 400:
        target = address.redact(response.headers.get("location", "").partition("?")[0])
        return Refused(f"HTTP {status}: it redirects to {target}; give that server's URL to --api.")
    if status == 402 or _NO_QUOTA.search(said):
        return EndpointError(
            f"{where}The account's quota is used up. Add credit or wait for it to renew, then run "
            "the same command again."
        )
    if status == 407:
        return EndpointError(f"{where}Check the proxy's login in HTTP_PROXY or HTTPS_PROXY.")
    if (
        status == 401
        or _BAD_KEY.search(said)
        or (status == 403 and not _FORBIDDEN_HERE.search(said))
    ):
        return Denied(where + address.key_advice)
    if _NO_MODEL.search(said):
        return Denied(f"{where}Load that model on the server, or name another with --model.")
    if status == 429:
        return Throttled(message, _retry_after(response.headers))
    if status == 413 or (status <= 500 and _TOO_LONG.search(said)):
        return TooLong(message)
    if status == 200 and _PASSING.search(said):
        return Busy(message)
    if status == 200:
        return Refused(message) if _NO_ROUTE.search(said) else Doubtful(message)
    if status == 500 and _LASTING.search(said):
        return Doubtful(message)
    if status in (408, 409, 424, 425) or (status >= 500 and status != 501):
        return (Transient if status == 500 else Busy)(message, _retry_after(response.headers))
    return Refused(message)


def _message(body: Any) -> str:
    """The words of an error, in whichever wrapper, with its code and the field that it blames."""
    if isinstance(body, list):
        return "; ".join(map(_message, body))
    if not isinstance(body, dict):
        return str(body or "")
    if inner := body.get("error") or body.get("detail"):
        return _message(inner)
    words = str(body.get("message") or body.get("msg") or "")
    tags = [body.get(key) for key in ("type", "code", "param", "loc", "metadata")]
    named = ", ".join(dict.fromkeys(str(tag) for tag in tags if tag and not isinstance(tag, int)))
    return f"{words} ({named})" if named else words


def _retry_after(headers: httpx.Headers) -> float:
    try:
        if "retry-after-ms" in headers:
            seconds = float(headers["retry-after-ms"]) / 1000
        elif ":" in (value := headers.get("retry-after", "0")):
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        else:
            seconds = float(value)
    except ValueError:
        return 0.0
    return max(seconds, 0.0) if math.isfinite(seconds) else 0.0
