"""The ASGI application."""

from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from starlette.exceptions import HTTPException

from quizharness_server.errors import as_api_error
from quizharness_server.gate import Gate
from quizharness_server.jobs import JobError
from quizharness_server.metrics import Metrics
from quizharness_server.routes import completions, info, scoring, tokenizer
from quizharness_server.service import Service


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, JobError):
        request.app.state.service.check_engine()  # Else the prompt would be blamed for it.
    return as_api_error(error).response()


def create_app(service: Service, api_key: str | None = None) -> FastAPI:
    # No browsable docs: they would run another site's scripts at this server's address.
    app = FastAPI(
        title="quizharness", version=version("quizharness"), docs_url=None, redoc_url=None
    )
    app.state.service = service
    metrics = Metrics(service)
    for module in (scoring, completions, tokenizer, info):
        app.include_router(module.router)
    app.add_api_route("/metrics", metrics.expose, response_class=PlainTextResponse)
    for expected in (HTTPException, RequestValidationError, JobError):
        app.add_exception_handler(expected, _refuse)
    app.add_middleware(Gate, limits=service.limits, metrics=metrics, api_key=api_key)
    return app
