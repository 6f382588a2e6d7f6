"""Throughput, queue and cache figures, for Prometheus."""

from collections.abc import Iterator

from fastapi import Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from quizharness_server.service import Service

_SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
_ENGINE_COUNTERS = {
    "prompt_tokens": "Prompt tokens asked for.",
    "computed_tokens": "Prompt tokens run through the model; the rest were shared or cached.",
    "generated_tokens": "Tokens generated.",
}
_ENGINE_GAUGES = {
    "queued_jobs": "Prompts waiting for the model.",
    "running_jobs": "Prompts in the model's batch.",
    "cached_tokens": "Tokens in the prefix cache.",
    "cache_capacity_tokens": "Tokens that the prefix cache can hold.",
}


class Metrics(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service
        self._registry = registry = CollectorRegistry()
        registry.register(self)
        ProcessCollector(registry=registry)
        self.requests_in_progress = Gauge(
            "quizharness_requests_in_progress", "Requests admitted.", registry=registry
        )
        self._requests = Counter(
            "quizharness_requests", "Requests ended.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "quizharness_request_seconds",
            "Time from a request's start to its reply's end.",
            ["route"],
            registry=registry,
            buckets=_SECONDS,
        )

    def record(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def collect(self) -> Iterator[Metric]:
        stats = self._service.engine.stats()
        for name, meaning in _ENGINE_COUNTERS.items():
            yield CounterMetricFamily(f"quizharness_{name}", meaning, getattr(stats, name))
        for name, meaning in _ENGINE_GAUGES.items():
            yield GaugeMetricFamily(f"quizharness_{name}", meaning, getattr(stats, name))
        yield GaugeMetricFamily(
            "quizharness_queued_tokens",
            "Tokens of the requests in progress, counting all they may generate.",
            self._service.queued_tokens.used,
        )

    async def expose(self) -> Response:
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)
