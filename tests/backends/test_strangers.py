"""Servers that we have never met, with only some routes and one distribution for every prompt."""

import json
import math
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from quizharness.backends import pool, retries
from quizharness.errors import EndpointError
from quizharness.quiz.model import Option, Question
from quizharness.readings import Failure
from quizharness.testing.wire import Outgoing, intercept

URL = "http://stranger.invalid"
TOP = {" A": 0.5, " B": 0.3, " C": 0.1, " The": 0.05}
LOGS = {token: math.log(p) for token, p in TOP.items()}
USAGE = {"prompt_tokens": 10, "completion_tokens": 1}


def ok(body, status=200, **headers):
    return Outgoing(status, json.dumps(body).encode(), headers)


def completions(body):
    lists = {"tokens": [" A"], "token_logprobs": [LOGS[" A"]], "top_logprobs": [LOGS]}
    return ok({"choices": [{"text": " A", "logprobs": lists}], "usage": USAGE})


def chat(body):
    top = [{"token": token, "logprob": value} for token, value in LOGS.items()]
    logprobs = {"content": [top[0] | {"top_logprobs": top}]}
    return ok({"choices": [{"message": {"content": " A"}, "logprobs": logprobs}]})


def stranger(routes, unknown=None):
    routes = {"/v1/models": lambda body: ok({"data": [{"id": "odd"}]})} | routes

    def handle(method, path, headers, content):
        route = routes.get(path)
        return route(json.loads(content or "{}")) if route else unknown or ok({}, 404)

    return intercept(URL, handle)


def after(*first, then):
    """A route that gives these replies first."""
    replies = list(first)
    return lambda body: replies.pop(0) if replies else then(body)


@pytest.mark.parametrize(
    "unknown",
    [
        ok({"detail": "Not Found"}, 404),
        ok({"error": {"message": "bad request"}}, 400),
        ok({"error": "forbidden"}, 403),
        ok({"error": "Unexpected endpoint or method."}),
        ok({"data": [{"id": "odd"}]}),
        ok(None),
        Outgoing(200, b"<html>Welcome</html>"),
        Outgoing(200),
        Outgoing(501),
        Outgoing(500),
        Outgoing(reset=True),
    ],
)
@pytest.mark.parametrize(
    "routes",
    [
        {"/v1/completions": completions},
        {"/v1/chat/completions": chat},
        {"/v1/internal/logits": lambda body: ok(TOP)},
    ],
)
def test_one_route_is_enough_whatever_the_others_answer(bench, routes, unknown):
    with stranger(routes, unknown):
        asked = bench.read(URL, {}, {"question": "And now?"})
    assert asked.masses == pytest.approx([0.5, 0.3, 0.1])
    assert asked.results[0].values == asked.results[1].values
    assert asked.endpoint.prefill == (asked.endpoint.route == "raw")
    assert not asked.endpoint.likelihoods


def test_a_server_with_no_list_of_models_is_still_read(bench):
    with stranger({"/v1/models": None, "/v1/completions": completions}):
        assert bench.probe(f"{URL}/v1/completions/", model="mine").model == "mine"


@pytest.mark.parametrize(
    "fault",
    [
        ok({}, 500),
        ok({}, 429),
        Outgoing(reset=True),
        Outgoing(200, b'{"choi'),
        Outgoing(200, b"<html>Bad gateway</html>"),
        ok({"error": {"message": "Provider returned error", "code": 502}}),
        ok({"error": "something slipped"}),
        ok({"choices": []}),
    ],
)
def test_a_passing_fault_does_not_cost_the_better_route(bench, fault):
    routes = {
        "/v1/completions": after(*[fault] * 3, then=completions),
        "/v1/chat/completions": chat,
    }
    with stranger(routes):
        assert bench.probe(URL).route == "raw"


def test_one_reply_without_logprobs_does_not_lead_to_sampling(bench):
    bare = ok({"choices": [{"message": {"content": "A"}, "logprobs": None}]})
    with stranger({"/v1/chat/completions": after(bare, then=chat)}):
        assert bench.probe(URL).logprobs == "top-k"


@pytest.mark.parametrize("poor", [ok({"OK": 1.0}), ok({}), ok({}, 400), ok({}, 500)])
def test_a_poor_reply_to_the_probes_own_question_does_not_decide(bench, poor):
    sample = Question("pet", "Which pet?", (Option("Cats"), Option("Dogs")))
    with stranger(
        {"/v1/internal/logits": lambda b: ok(TOP) if "Which pet" in b["prompt"] else poor}
    ):
        asked = bench.read(URL, sample=sample)
    assert asked.masses == pytest.approx([0.5, 0.3, 0.1])
    assert not asked.endpoint.canary


def test_crashes_on_unknown_paths_are_not_waited_for(bench, monkeypatch):
    waits, wait = [], retries._wait
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.1)
    monkeypatch.setattr(retries, "LONGEST_WAIT", 2)
    monkeypatch.setattr(retries, "_wait", lambda *a, **k: waits.append(wait(*a, **k)) or 0)
    with stranger({"/v1/chat/completions": chat}, Outgoing(500)):
        assert bench.probe(URL).logprobs
    assert waits and max(waits) <= 0.05


def test_a_limit_field_that_is_refused_without_a_word_is_replaced(bench):
    route = lambda body: ok({"error": "no"}, 400) if "max_tokens" in body else chat(body)  # noqa: E731
    with stranger({"/v1/chat/completions": route}):
        assert bench.read(URL).masses == pytest.approx([0.5, 0.3, 0.1])


def test_a_server_that_crashes_on_filler_loses_no_reply(bench):
    def route(body):
        words = len(str(body["prompt"]).split())
        reply = json.loads(completions(body).content) | {"usage": {"prompt_tokens": words}}
        return Outgoing(500) if words > 100 else ok(reply)

    with stranger({"/v1/completions": route}):
        asked = bench.read(URL, {"question": "Which pet? " * 20})
    assert asked.masses == pytest.approx([0.5, 0.3, 0.1])


def test_a_usage_of_the_wrong_kind_is_no_reason_to_refuse(bench):
    with stranger(
        {"/v1/chat/completions": lambda b: ok(json.loads(chat(b).content) | {"usage": "n/a"})}
    ):
        assert bench.read(URL).masses == pytest.approx([0.5, 0.3, 0.1])


def test_a_full_queue_of_connections_is_not_a_server_that_is_down(bench, monkeypatch):
    monkeypatch.setattr(retries, "UNREACHABLE_SECONDS", 0)
    refusals = [httpx.ConnectTimeout("timed out")] * 3

    def route(body):
        if "Second" in str(body) and refusals:
            raise refusals.pop()
        return replace(chat(body), delay=0.3 * ("First" in str(body)))

    with stranger({"/v1/chat/completions": route}):
        first, second = bench.read(URL, {"question": "First"}, {"question": "Second"}).results
    assert first.values == second.values


def test_a_server_with_one_thread_is_not_blocked_by_an_idle_connection(bench, monkeypatch):
    monkeypatch.setattr(pool, "_STALL_SECONDS", 0.01)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            content = chat(self.rfile.read(int(self.headers["content-length"]))).content
            self.send_response_only(200)
            self.send_header("content-length", len(content))
            self.end_headers()
            self.wfile.write(content)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        results = bench.read(url, {}, {}, {}, dialect="openai", model="odd", timeout=5).results
        server.shutdown()
    assert [math.exp(result.values[0]) for result in results] == pytest.approx([0.5] * 3)


def test_giving_up_a_failing_route_is_said_aloud(bench, caplog):
    with stranger({"/v1/completions": lambda body: ok({}, 502), "/v1/chat/completions": chat}):
        assert bench.probe(URL).route == "chat"
    assert "raw route keeps failing: HTTP 502" in caplog.text


def test_a_refusal_that_blames_no_field_costs_only_the_field_to_blame(bench):
    sent = []

    def picky(body):
        sent.append(body)
        return ok({"error": "no"}, 400) if body.get("top_logprobs", 0) > 5 else chat(body)

    with stranger({"/v1/chat/completions": picky}):
        assert bench.read(URL).masses == pytest.approx([0.5, 0.3, 0.1])
    assert (sent[-1]["top_logprobs"], sent[-1]["top_p"]) == (5, 1)


def test_a_completions_route_that_applies_a_template_is_not_taken_for_raw(bench):
    def templating(body):
        reply = json.loads(completions(body).content)
        return ok(reply | {"usage": {"prompt_tokens": 30 + len(body["prompt"].split())}})

    with stranger({"/v1/completions": templating, "/v1/chat/completions": chat}):
        assert bench.probe(URL).route == "chat"


def test_a_sampled_reply_that_misses_the_likely_lead_in_is_drawn_again(bench):
    top = [{"token": "**", "logprob": math.log(0.9)}, {"token": "C", "logprob": math.log(0.1)}]
    label = json.loads(chat({}).content)["choices"][0]["logprobs"]["content"][0]
    draws = [[top[0] | {"top_logprobs": top}, label], [top[1] | {"top_logprobs": top}]]

    def route(body):
        if body["temperature"] == 0:
            return ok({"error": "temperature must be positive"}, 400)
        if "Which pet" not in str(body):
            return chat(body)
        steps = draws.pop()
        text = "".join(step["token"] for step in steps)
        return ok({"choices": [{"message": {"content": text}, "logprobs": {"content": steps}}]})

    with stranger({"/v1/chat/completions": route}):
        assert bench.read(URL).masses == pytest.approx([0.5, 0.3, 0.1])


def test_thoughts_with_no_opening_tag_are_recognised_by_their_end(bench):
    def thinker(body):
        tokens = [*[" Perhaps", " C", " seems", " nice"] * 6, "</think>", " A"][
            : body["max_tokens"]
        ]
        answer = json.loads(chat(body).content)["choices"][0]["logprobs"]["content"][0]
        sure = [{"token": token, "logprob": -0.1} for token in tokens]
        steps = [answer if e["token"] == " A" else e | {"top_logprobs": [e]} for e in sure]
        finish = "stop" if tokens[-1] == " A" else "length"
        choice = {"message": {"content": "".join(tokens)}, "finish_reason": finish}
        return ok({"choices": [choice | {"logprobs": {"content": steps}}]})

    with stranger({"/v1/chat/completions": thinker}):
        assert bench.read(URL).masses == pytest.approx([0.5, 0.3, 0.1])


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (ok({"error": {"message": "upstream broke", "code": 502}}), "upstream broke"),
        (ok({"choices": [{"error": {"message": "cut short"}}]}), "cut short"),
        (ok({"choices": [{"text": " A", "logprobs": None}]}), "no logprobs"),
        (ok({"choices": [{"text": " A", "finish_reason": "abort"}]}), "gave up"),
        (ok({"error": {"message": "Input was flagged", "code": 403}}, 403), "flagged"),
        (ok({"choices": "none"}), "expected shape"),
        (ok({}, 500), "HTTP 500"),
        (ok({"error": "The upstream took too long"}, 504), "HTTP 504"),
    ],
)
def test_one_bad_question_is_a_failure_and_the_rest_go_on(bench, reply, message):
    route = lambda body: reply if "Poison" in body["prompt"] else completions(body)  # noqa: E731
    with stranger({"/v1/completions": route}):
        good, bad = bench.read(URL, {}, {"question": "Poison?"}).results
    assert math.exp(good.values[0]) == pytest.approx(0.5)
    assert isinstance(bad, Failure) and message in bad.message
    assert not bad.too_long


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        (ok({"error": {"message": "Incorrect API key"}}, 401), "QUIZHARNESS_API_KEY"),
        (ok({"error": {"message": "Pay up", "code": "insufficient_quota"}}, 429), "Add credit"),
        (ok({"error": {"message": "Insufficient credits", "code": 402}}), "Add credit"),
        (ok({"error": "model 'odd' not found"}, 404), "--model"),
        (ok({}, 429, **{"retry-after": "3600"}), "again later"),
    ],
)
def test_what_no_retry_can_cure_stops_the_run_at_once(bench, reply, remedy):
    asked = []

    def route(body):
        asked.append("Which pet" in body["prompt"])
        return reply if asked[-1] else completions(body)

    with stranger({"/v1/completions": route}), pytest.raises(EndpointError, match=remedy):
        bench.read(URL)
    assert sum(asked) == 1


def test_a_server_with_no_usable_route_says_what_was_tried(bench):
    with stranger({}), pytest.raises(EndpointError, match="HTTP 404"):
        bench.probe(URL)


@pytest.mark.parametrize("failure", [["Error: No model is loaded!", ""], None, {" A": 17.5}])
def test_a_failure_of_the_logits_route_inside_a_200_is_no_answer(bench, failure):
    route = lambda body: ok(failure if "Which pet" in body["prompt"] else TOP)  # noqa: E731
    with stranger({"/v1/internal/logits": route}):
        assert isinstance(bench.read(URL).reading, Failure)
