"""How every route reads JSON and writes it."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json, to_json

from quizharness_server.errors import ApiError
from quizharness_server.limits import check_count
from quizharness_server.offload import offload
from quizharness_server.wire.replies import ErrorReply

_VALUE_WEIGHTS = {b",": 1, b"[": 5, b"{": 30}


class _JsonRequest(Request):
    async def json(self) -> Any:
        """Unlike the standard parser, this one refuses NaN, half a character and deep nesting."""
        body = await self.body()
        service = self.app.state.service
        # Parsing holds up the event loop, and its time and memory go by values, not by bytes.
        values = sum(body.count(mark) * weight for mark, weight in _VALUE_WEIGHTS.items())
        check_count(values, service.limits.max_json_values, "JSON values")
        try:
            parsed = from_json(body, allow_inf_nan=False, cache_strings="keys")
        except ValueError as error:
            raise ApiError(f"The body is not valid JSON: {error}.", code="invalid_json") from error
        if isinstance(parsed, dict) and isinstance(model := parsed.get("model"), str):
            service.check_model(model)
        return parsed


class _JsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_json(request: Request) -> Response:
            return await handle(_JsonRequest(request.scope, request.receive))

        return handle_json


def json_router() -> APIRouter:
    refusal = {"model": ErrorReply, "description": "The request was refused."}
    return APIRouter(route_class=_JsonRoute, responses={"4XX": refusal})


async def reply(size: int, build: Callable[[], object]) -> Response:
    """A reply that may be large, written without FastAPI's second pass over it."""
    return Response(await offload(size, lambda: to_json(build())), media_type="application/json")
