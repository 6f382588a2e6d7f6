"""Retries, concurrency, keys and proxies."""

import asyncio
import shutil
import socket
import ssl
import subprocess
import time
from email.utils import formatdate

import httpx
import pytest

import quizharness
from quizharness.backends import retries
from quizharness.backends.address import locate, parse_url
from quizharness.backends.base import Connection
from quizharness.backends.faults import Throttled, decode
from quizharness.backends.limiter import Limiter
from quizharness.backends.recognise import by_name_or_host
from quizharness.blocking import all_of
from quizharness.errors import EndpointError, InputError
from quizharness.readings import Logprobs
from quizharness.testing import FakeEndpoint, Faults
from quizharness.testing.wire import Outgoing, listen

KEY = "sk-very-secret-1234"


def address_of(api, **settings):
    url = parse_url(api)
    kind = by_name_or_host(None, url)
    usual = (kind.usual_path, kind.key_header) if kind else ("/v1", "authorization")
    return locate(url, Connection(**settings), *usual)


def read_many(bench, count):
    async def work(backend):
        prompts = [bench.prompt(backend.endpoint, f"Pet {number}?") for number in range(count)]
        found = await all_of(backend.read_labels([prompt]) for prompt in prompts)
        return [result for (result,) in found]

    return work


def test_1000_questions_with_30_percent_failing_give_a_clean_runs_summary(tmp_path):
    rows = (f"Is {number} a good number?,Yes,No,{'AB'[number % 2]}" for number in range(1000))
    quiz = tmp_path / "numbers.csv"
    quiz.write_text("\n".join(["question,A,B,answer", *rows]))

    def respondent(shown):
        liking = 1 + sum(map(ord, shown.question)) % 7
        return [liking if option == "Yes" else 3.5 for option in shown.options]

    def summary(name, faults):
        with FakeEndpoint("vllm", respondent, faults, model="SmolLM2-135M-Instruct") as server:
            settings = {"orders": "1", "explain": False}
            result = quizharness.run(quiz, api=server.url, outdir=tmp_path / name, **settings)
        failed = sum(request.fault is not None for request in server.requests)
        return result.summary, failed / len(server.requests)

    (clean, _), (rough, share) = summary("clean", Faults()), summary("rough", Faults.mixed(0.3))
    assert 0.2 < share < 0.4
    assert clean.answered == rough.answered == 1000
    assert (clean.answers, clean.accuracy) == (rough.answers, rough.accuracy)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("dialect", ["vllm", "sglang", "llama-server", "ollama", "webui", "tgi"])
def test_the_probe_finds_the_same_through_faults(bench, dialect, seed):
    with bench.fake(dialect) as server:
        clean = bench.probe(server.url)
        server.faults = Faults.mixed(0.3, seed)
        assert bench.probe(server.url) == clean


def test_concurrency_halves_once_for_a_burst_and_grows_back():
    async def main():
        limiter, sent_at = Limiter(16), time.monotonic()
        for _ in range(3):
            limiter.throttled(sent_at, 0)
        assert limiter.limit == 8
        for _ in range(200):
            limiter.succeeded()
        assert limiter.limit == 16

    asyncio.run(main())


def test_concurrency_settles_near_what_the_server_takes(bench):
    with bench.fake("tgi", None, Faults(latency=0.01, capacity=4, retry_after=0.01)) as server:
        results = bench.using(server.url, read_many(bench, 120), concurrency=32)
    assert all(isinstance(result, Logprobs) for result in results)
    assert sum(request.fault == "rate_limit" for request in server.requests) < 70


def test_requests_go_in_the_order_of_the_calls(bench):
    with bench.fake("tgi") as server:
        bench.using(server.url, read_many(bench, 20), concurrency=3)
    asked = [
        request.json["messages"][0]["content"].split("?")[0] for request in server.requests[-20:]
    ]
    assert asked == [f"Pet {number}" for number in range(20)]


def test_a_follow_up_does_not_wait_behind_new_prompts(bench):
    async def work(backend):
        prompts = [bench.prompt(backend.endpoint, "Which pet? " * 30) for _ in range(40)]
        calls = [asyncio.create_task(backend.read_labels([prompt])) for prompt in prompts]
        await calls[0]
        sent = sum("Which pet" in str(request.json) for request in server.requests)
        await asyncio.gather(*calls)
        return sent

    with bench.fake("llama-server", None, Faults(latency=0.001)) as server:
        assert bench.using(server.url, work, concurrency=2) < 10
    assert any(" and and" in str(request.json) for request in server.requests)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "2.5"}, 2.5),
        ({"retry-after": "9", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": "soon"}, 0),
        ({"retry-after": formatdate(0, usegmt=True)}, 0),
    ],
)
def test_retry_after_is_read(headers, seconds):
    with pytest.raises(Throttled) as caught:
        decode(httpx.Response(429, headers=headers), address_of("http://localhost"), True)
    assert caught.value.retry_after == seconds


def test_a_retry_waits_as_long_as_it_is_told(bench, monkeypatch):
    waits, wait = [], retries._wait
    monkeypatch.setattr(
        retries, "_wait", lambda state, hurried: waits.append(wait(state, hurried)) or 0
    )
    with bench.fake("tgi", None, Faults(rate_limit=0.2, retry_after=30)) as server:
        monkeypatch.setattr(Limiter, "throttled", lambda *call: None)
        bench.using(server.url, read_many(bench, 20))
    assert waits and all(30 <= seconds < 31 for seconds in waits)


def test_a_server_that_is_down_stops_the_run(bench):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(EndpointError, match="Check that the server is running"):
            bench.probe(f"http://127.0.0.1:{unused.getsockname()[1]}")


def test_a_server_that_starts_failing_everything_stops_the_run(bench):
    async def work(backend):
        server.faults = Faults(server_error=1)
        return await read_many(bench, 500)(backend)

    with bench.fake("tgi") as server, pytest.raises(EndpointError, match="fails every request"):
        bench.using(server.url, work, concurrency=2)
    assert len(server.requests) < 50


def test_waiting_in_a_servers_queue_is_no_timeout_but_silence_is(bench):
    async def work(backend):
        server.faults = Faults(latency=0.6)
        queued = asyncio.create_task(read_many(bench, 1)(backend))
        while not any("Pet" in str(request.json) for request in server.requests):
            await asyncio.sleep(0)
        server.faults = Faults(latency=0.01)
        while not queued.done():
            await backend.read_labels([bench.prompt(backend.endpoint)])
        assert sum("Pet" in str(request.json) for request in server.requests) == 1
        server.faults = Faults(latency=60)
        with pytest.raises(EndpointError, match="answered nothing"):
            await read_many(bench, 1)(backend)

    with bench.fake("tgi") as server:
        bench.using(server.url, work, timeout=0.3)


@pytest.mark.parametrize(
    ("api", "base"),
    [
        ("http://localhost:8080", "http://localhost:8080/v1"),
        ("http://localhost:8080/v1/", "http://localhost:8080/v1"),
        ("http://[::1]:80/llm/v1/chat/completions", "http://[::1]/llm/v1"),
        ("https://me:pw@gateway.invalid/team?key=1", "https://gateway.invalid/team/v1"),
        ("https://openrouter.ai", "https://openrouter.ai/api/v1"),
        ("https://x.openai.azure.com", "https://x.openai.azure.com/openai/v1"),
    ],
)
def test_a_url_is_taken_with_or_without_its_path(api, base):
    assert address_of(api).base == base


@pytest.mark.parametrize("api", ["localhost:8080", "ftp://localhost", "http://", "http://a:b"])
def test_a_bad_url_is_explained(api):
    with pytest.raises(InputError, match="--api must be a URL"):
        parse_url(api)


@pytest.mark.parametrize(
    ("api", "sent"),
    [
        ("https://api.openai.com/v1", "Bearer for-openai"),
        ("http://localhost:9000", "Bearer for-openai"),
        ("http://localhost:9001", "Bearer for-others"),
        ("http://api.openai.com/v1", "Bearer for-others"),
        ("https://api.openai.com.example.invalid", "Bearer for-others"),
    ],
)
def test_openais_key_goes_only_to_its_own_hosts(monkeypatch, api, sent):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    monkeypatch.setenv("QUIZHARNESS_API_KEY", "for-others")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://localhost:9000/v1")
    assert address_of(api).headers == {"authorization": sent}


def test_a_named_key_extra_headers_and_a_query_are_sent_but_never_kept(bench, monkeypatch):
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")
    with bench.fake("azure", api_key=KEY) as server:
        url = server.url.replace("/v1", "/deployments/mine?api-version=2024-10-21&code=hush-hush")
        found = bench.probe(url, dialect="azure", api_key_env="MY_KEY", headers={"X-Team": "blue"})
    request = server.requests[-1]
    assert (request.headers["api-key"], request.headers["x-team"]) == (KEY, "blue")
    assert request.query == "api-version=2024-10-21&code=hush-hush"
    assert found.model == "mine"
    assert KEY not in repr(found) and "hush" not in repr(found)


def test_a_key_that_the_server_repeats_is_not_printed(bench, monkeypatch):
    monkeypatch.setenv("QUIZHARNESS_API_KEY", KEY)
    refusal = Outgoing(401, f'{{"error": "Incorrect API key: {KEY}"}}'.encode())
    with listen(lambda *request: refusal) as url, pytest.raises(EndpointError) as caught:
        bench.probe(url)
    assert KEY not in str(caught.value)
    assert "Check the key in QUIZHARNESS_API_KEY" in str(caught.value)


def test_a_key_given_in_place_of_its_variable_is_not_printed():
    with pytest.raises(InputError) as caught:
        address_of("http://localhost", api_key_env=KEY)
    assert KEY not in str(caught.value)


def test_a_proxy_is_used_except_for_loopback(bench, monkeypatch):
    targets = []

    def proxy(method, target, headers, content):
        targets.append(target)
        return Outgoing(407)

    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    with listen(proxy) as proxy_url, bench.fake("tgi").serve() as server:
        monkeypatch.setenv("http_proxy", proxy_url)
        assert bench.read(server.url).masses == bench.truth
        with pytest.raises(EndpointError, match="proxy's login"):
            bench.probe("http://behind-the-proxy.invalid")
    assert targets == ["http://behind-the-proxy.invalid/v1/models"]


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_certificate_is_verified_and_a_private_authority_can_be_trusted(
    bench, tmp_path, monkeypatch
):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    )
    command += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*command.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)

    async def refuse(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n")
        writer.close()

    async def complaint():
        async with await asyncio.start_server(refuse, "127.0.0.1", 0, ssl=tls) as server:
            url = f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            with pytest.raises(EndpointError) as caught:
                await asyncio.to_thread(bench.probe, url)
        return str(caught.value)

    assert "is not trusted" in asyncio.run(complaint())
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert "HTTP 401" in asyncio.run(complaint())
