"""Failures, and the one shape, OpenAI's, in which a client hears of them."""

import json
import logging
from collections.abc import Mapping

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from quizharness_server.jobs import JobError
from quizharness_server.wire.replies import ErrorReply

logger = logging.getLogger(__name__)

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_LONGEST_MESSAGE = 600


class ApiError(HTTPException):
    def __init__(
        self,
        message: str,
        *,
        status: int = 400,
        code: str = "invalid_value",
        param: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(status, message[:_LONGEST_MESSAGE], headers)
        self.code = code
        self.param = param and param[:_LONGEST_MESSAGE]

    def body(self) -> ErrorReply:
        usual = "server_error" if self.status_code >= 500 else "invalid_request_error"
        kind = _TYPES.get(self.status_code, usual)
        return {
            "error": {"message": self.detail, "type": kind, "param": self.param, "code": self.code}
        }

    def response(self) -> Response:
        return Response(json.dumps(self.body()), self.status_code, self.headers, "application/json")


class BadField(ApiError):
    def __init__(self, place: str, problem: str, code: str = "invalid_value") -> None:
        super().__init__(f"{place}: {problem}", code=code, param=place)


class Busy(ApiError):
    def __init__(self, reason: str) -> None:
        super().__init__(
            f"{reason} Try again shortly.",
            status=429,
            code="queue_full",
            headers={"Retry-After": "1"},
        )


def as_api_error(error: Exception) -> ApiError:
    match error:
        case ApiError():
            return error
        case HTTPException():
            code = error.detail.lower().replace(" ", "_")
            return ApiError(
                error.detail, status=error.status_code, code=code, headers=error.headers
            )
        case RequestValidationError():
            return _first_problem(error)
        case JobError():
            # Not a 5xx: clients retry those, and the same job would fail the same way.
            return ApiError(str(error), status=422, code="job_failed")
    logger.error("A request failed", exc_info=error)
    return ApiError("The server failed; its log has the cause.", status=500, code="internal_error")


def _first_problem(error: RequestValidationError) -> ApiError:
    problem = error.errors()[0]
    place = ""
    for step in problem["loc"][1:]:
        if isinstance(step, int):
            place += f"[{step}]"
        elif not step.startswith("<"):  # A union's branch, which the client never wrote.
            place += f".{step}"
    place = place.removeprefix(".") or "body"
    if problem["type"] == "extra_forbidden":
        return BadField(
            place, "this server cannot honour that field; leave it out.", "unsupported_parameter"
        )
    return BadField(place, f"{problem['msg']}.")
