"""Access, limits and disconnects."""

import json
import socket
from contextlib import contextmanager

import pytest
from prometheus_client.parser import text_string_to_metric_families

from quizharness_server.jobs import JobError

JSON = {"Content-Type": "application/json"}
SCORE = {"prompts": ["one"], "tokens": ["A"]}


@contextmanager
def pending(server, path, body, missing_bytes=0):
    """A request whose client leaves at the end of the block."""
    content = json.dumps(body).encode()
    head = (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        f"Content-Length: {len(content) + missing_bytes}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", server.base_url.port), timeout=60) as connection:
        connection.sendall(head.encode() + content)
        yield connection


def status_of(connection):
    return int(connection.recv(4096).split()[1])


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Sec-Fetch-Mode": "cors"}, 200),
        ({"Host": "site.example:8000"}, 403),
        ({"Host": "127.0.0.1.site.example"}, 403),
        ({"Origin": "https://site.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Content-Type": "application/json; charset=utf-8"}, 200),
    ],
)
def test_a_web_page_cannot_drive_the_server(server, headers, status):
    response = server.post("/v1/logits", content=json.dumps(SCORE), headers=JSON | headers)
    assert response.status_code == status
    assert "access-control-allow-origin" not in response.headers


def test_a_key_guards_everything_but_health(scripted):
    server = scripted(api_key="right")
    paths = server.get("/openapi.json", headers={"Authorization": "Bearer right"}).json()["paths"]
    for path, methods in paths.items():
        for given in (b"Bearer wrong", b"Basic right", b"Bearer \xe9", b""):
            response = server.request(min(methods), path, headers={"Authorization": given})
            assert response.status_code == (200 if path == "/health" else 401)
    proxied = {"Authorization": "bearer right", "Host": "models.example"}
    assert server.get("/v1/models", headers=proxied).status_code == 200


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b"\xff", b'{"prompt": "\\ud800"}', b'{"prompt": NaN}', b"[" * 5000],
    ids=["empty", "cut", "array", "not UTF-8", "half a character", "NaN", "deep"],
)
def test_a_malformed_body_gets_openai_s_error_shape(server, body):
    response = server.post("/v1/completions", content=body, headers=JSON)
    assert response.status_code == 400
    assert set(response.json()["error"]) == {"message", "type", "param", "code"}


def test_unknown_routes_and_methods_get_it_too(server):
    assert server.get("/v1/embeddings").json()["error"]["code"] == "not_found"
    assert server.get("/v1/logits").json()["error"]["code"] == "method_not_allowed"


def test_our_own_fault_is_a_500_that_tells_nothing(scripted):
    server = scripted()
    server.engine.script = [RuntimeError("a private detail")]
    assert "private" not in str(server.refusal("/v1/logits", 500, **SCORE))
    assert server.metric("quizharness_requests_in_progress") == 0


def test_a_dead_engine_is_the_server_s_fault_and_fails_the_health_check(scripted):
    server = scripted()
    server.engine.script, server.engine.stopped = [JobError("The engine has stopped.")], True
    assert server.get("/health").status_code == 503
    assert server.refusal("/v1/logits", 503, **SCORE)["code"] == "engine_stopped"


def test_a_client_that_stops_reading_loses_its_place(scripted, eventually):
    server = scripted(max_transfer_seconds=0.2)
    server.engine.script = [40] * 200
    body = {"prompt": ["A"] * 2, "n": 128, "max_tokens": 200, "logprobs": 0, "stream": True}
    with pending(server, "/v1/completions", body):
        eventually(lambda: server.metric('quizharness_requests_total{route="/v1/completions"'))
        assert server.metric("quizharness_requests_in_progress") == 0
        assert 'route="/v1/completions",status="499"' in server.get("/metrics").text


def test_a_large_body_is_refused_before_it_has_arrived(scripted):
    server = scripted(max_body_bytes=1000)
    with pending(server, "/v1/logits", SCORE, missing_bytes=1000) as connection:
        assert status_of(connection) == 413
    assert (
        server.post("/v1/logits", content=iter([b" " * 600] * 2), headers=JSON).status_code == 413
    )


def test_a_body_that_never_arrives_times_out(scripted):
    server = scripted(max_transfer_seconds=0.05)
    with pending(server, "/v1/logits", SCORE, missing_bytes=1) as connection:
        assert status_of(connection) == 408


@pytest.mark.parametrize(
    ("limit", "path", "body"),
    [
        ({"max_prompts": 2}, "/v1/logits", {"prompts": ["A"] * 3}),
        ({"max_prompts": 2}, "/v1/completions", {"prompt": "A", "n": 3}),
        ({"max_request_tokens": 5}, "/v1/logits", {"prompts": [[5, 5, 5]] * 2}),
        ({"max_request_tokens": 5}, "/v1/completions", {"prompt": "A", "max_tokens": 5}),
        ({"max_request_characters": 5}, "/v1/logits", {"prompts": ["one"] * 2}),
        ({"max_text_characters": 2}, "/tokenize", {"prompt": "one"}),
        ({"max_logprobs": 5}, "/v1/logits", {"prompts": ["A"] * 2, "top": 3}),
        ({"max_logprobs": 5}, "/v1/completions", {"prompt": "A", "logprobs": 0}),
        ({"max_json_values": 50}, "/detokenize", {"tokens": [5] * 50}),
        (
            {"max_continuations": 2},
            "/v1/likelihoods",
            {"items": [{"context": "A", "continuations": ["B"] * 3}]},
        ),
    ],
)
def test_request_limits(scripted, limit, path, body):
    assert scripted(**limit).refusal(path, **body)["code"] == "request_too_large"


def test_a_full_queue_says_when_to_retry_and_health_still_answers(scripted, eventually):
    server = scripted(max_requests=1)
    server.engine.running.clear()
    with pending(server, "/v1/logits", SCORE) as connection:
        eventually(lambda: server.engine.open_calls)
        response = server.post("/v1/logits", json=SCORE)
        assert (response.status_code, response.headers["Retry-After"]) == (429, "1")
        assert server.get("/health").json() == {"status": "ok"}
        server.engine.running.set()
        assert status_of(connection) == 200
    eventually(lambda: server.post("/v1/logits", json=SCORE).status_code == 200)


@pytest.mark.parametrize("limit", [{"max_queued_tokens": 150_000}, {"max_queued_bytes": 400_000}])
def test_huge_requests_do_not_lock_out_small_ones(scripted, eventually, limit):
    server = scripted(**limit)
    huge = {"prompts": [[100] * 200] * 500}
    server.engine.running.clear()
    with pending(server, "/v1/logits", huge):
        eventually(lambda: server.engine.open_calls)
        assert server.refusal("/v1/logits", 429, **huge)["code"] == "queue_full"
        assert server.ask("/tokenize", prompt="one")
        with pending(server, "/v1/logits", SCORE):
            eventually(lambda: server.engine.open_calls == 2)


@pytest.mark.parametrize(
    ("path", "body", "calls"),
    [
        ("/v1/logits", SCORE, 1),
        ("/v1/completions", {"prompt": "A", "n": 3}, 3),
        ("/v1/completions", {"prompt": "A", "n": 3, "stream": True}, 3),
    ],
)
def test_a_disconnect_cancels_its_work_and_frees_its_place(scripted, eventually, path, body, calls):
    server = scripted()
    server.engine.script = [40]
    server.engine.running.clear()
    with pending(server, path, body):
        eventually(lambda: server.engine.open_calls == calls)
        assert server.metric("quizharness_queued_tokens") > 0
    eventually(lambda: server.engine.open_calls == 0)
    assert server.metric("quizharness_queued_tokens") == 0
    assert server.metric("quizharness_requests_in_progress") == 0
    assert server.metric(f'quizharness_requests_total{{route="{path}",status="499"}}') == 1


def test_metrics_count_tokens_and_name_no_unknown_path(server):
    before = server.metric("quizharness_generated_tokens_total")
    server.ask("/v1/completions", prompt="one", max_tokens=3, ignore_eos=True)
    server.get("/made-up-path")
    assert server.metric("quizharness_generated_tokens_total") == before + 3
    page = server.get("/metrics").text
    names = {family.name for family in text_string_to_metric_families(page)}
    assert {"quizharness_cached_tokens", "quizharness_queued_jobs"} <= names
    assert "made-up-path" not in page
