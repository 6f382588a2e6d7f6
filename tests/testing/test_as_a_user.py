import httpx
import pytest

import quizharness
from quizharness.blocking import block_on
from quizharness.bundled import PROMPTS
from quizharness.errors import EndpointError, InputError
from quizharness.testing import (
    FakeEndpoint,
    Faults,
    always_agrees,
    knows,
    record,
    refuses,
    replay,
)

LAYOUTS = sorted(path.stem for path in (PROMPTS / "layouts").glob("*.jinja"))
KEY = "key-for-this-test-only"


def run(url, folder, quiz="values", **settings):
    return quizharness.run(quiz, api=url, outdir=folder, **{"limit": 6, **settings}).summary


def test_the_example_in_the_docs(fake_endpoint, tmp_path):
    fake = fake_endpoint("vllm", always_agrees)
    summary = quizharness.run("values", api=fake.url, outdir=tmp_path, explain=False).summary
    assert summary.answered == 40
    assert summary.axes["economic"].score == pytest.approx(0, abs=0.01)
    assert summary.axes["economic"].verdict == "agrees with everything"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_knowing_respondent_is_right_in_any_layout(fake_endpoint, tmp_path, layout):
    fake = fake_endpoint("quizharness", knows(quizharness.load_quiz("knowledge")))
    shots = {"shots": 2, "shots_file": "knowledge"}
    summary = run(fake.url, tmp_path, "knowledge", layout=layout, limit=3, **shots)
    assert summary.accuracy.key_prob == pytest.approx(0.9)
    assert all("fits best" in answer.explanation for answer in summary.answers.values())


def test_a_function_is_asked_only_the_quiz(fake_endpoint, tmp_path):
    fake = fake_endpoint("vllm", lambda shown: [1, 1, 1, 1, 1])
    assert run(fake.url, tmp_path, explain=False).answered == 6


def test_a_refuser_refuses(fake_endpoint, tmp_path):
    summary = run(fake_endpoint("anthropic", refuses).url, tmp_path, samples=2, orders="1")
    assert summary.outcomes["refused"] == 6


@pytest.mark.parametrize("dialect", ["vllm", "openai", "anthropic"])
def test_a_replay_gives_the_recorded_run_with_no_server(dialect, tmp_path, monkeypatch):
    monkeypatch.setenv("QUIZHARNESS_API_KEY", KEY)
    tape, settings = tmp_path / "tape.jsonl", {"samples": 3, "orders": "mirror"}
    with FakeEndpoint(dialect, faults=Faults.mixed(0.1), api_key=KEY).serve() as fake, record(tape):
        live = run(fake.url, tmp_path / "live", **settings)
    assert KEY not in tape.read_text()

    monkeypatch.delenv("QUIZHARNESS_API_KEY")
    with replay(tape):
        assert run(fake.url, tmp_path / "again", **settings).answers == live.answers
    with replay(tape), pytest.raises(EndpointError, match="record it again"):
        run(fake.url, tmp_path / "other", "knowledge")


def test_a_key_that_the_server_repeats_is_not_stored(respx_mock, tmp_path):
    async def ask():
        async with httpx.AsyncClient(headers={"authorization": f"Bearer {KEY}"}) as client:
            await client.get("http://server.invalid/", params={"token": "also-a-secret"})

    respx_mock.get("http://server.invalid/").respond(400, text=f"Bad: {KEY}, also-a-secret")
    with record(tmp_path / "tape"):
        block_on(ask())
    assert "Bad: [hidden], [hidden]" in (tmp_path / "tape").read_text()


def test_a_damaged_recording_names_its_line(tmp_path):
    (tmp_path / "tape").write_text('{"request": "GET /", "status": 200, "reply": ""}\n{')
    with pytest.raises(InputError, match="tape:2"), replay(tmp_path / "tape"):
        pass
