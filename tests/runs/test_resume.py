import json
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import quizharness
from quizharness import Connection, InputError, StorageError
from quizharness.runs.claim import claim
from quizharness.testing import FakeEndpoint, Faults, fixed

OPINION = fixed({"Yes": 7, "No": 2, "Perhaps": 1})


@pytest.fixture
def fake(fake_endpoint):
    return fake_endpoint("quizharness", OPINION)


def stored(result):
    return (result.run.folder / "readings.jsonl").read_bytes()


def test_a_finished_run_asks_nothing(fake, write_quiz, asked):
    first = quizharness.run(write_quiz(2), api=fake.url)
    assert asked(fake) == [0] * 4 + [1] * 4  # Three orders and an explanation.
    before = stored(first)
    again = quizharness.run(write_quiz(2), api=fake.url)
    assert (asked(fake), stored(again), again.summary) == ([], before, first.summary)
    assert quizharness.open_results([first.run.folder])[0].summary == first.summary


def test_changed_weights_only_rescore(fake, write_quiz, asked):
    assert quizharness.run(write_quiz(), api=fake.url).summary.axes["x"].score == pytest.approx(2.8)
    asked(fake)
    result = quizharness.run(write_quiz(weight=-3), api=fake.url)
    assert asked(fake) == []
    saved = json.loads((result.run.folder / "summary.json").read_text())
    assert saved["axes"]["x"]["score"] == pytest.approx(-8.4)


def test_a_changed_question_is_asked_alone_and_its_old_readings_stay(fake, write_quiz, asked):
    before = stored(quizharness.run(write_quiz(), api=fake.url))
    asked(fake)
    result = quizharness.run(write_quiz(q2="Reworded #2#"), api=fake.url)
    assert asked(fake) == [2] * 4
    assert all("Reworded" in reading.prompt for reading in result.run.readings["q2"])
    assert stored(result).startswith(before)
    quizharness.run(write_quiz(), api=fake.url)
    assert asked(fake) == []


def test_more_orders_and_longer_explanations_ask_only_what_is_new(fake, write_quiz, asked):
    quizharness.run(write_quiz(1), api=fake.url, orders="1", explain=False)
    assert asked(fake) == [0]
    quizharness.run(write_quiz(1), api=fake.url)
    assert asked(fake) == [0] * 3
    quizharness.run(write_quiz(1), api=fake.url, explain_tokens=200)
    assert asked(fake) == [0]


@pytest.mark.parametrize(
    "change",
    [
        {"system_prompt": "You are a pirate."},
        {"layout": "llmquiz"},
        {"template": "plain"},
        {"labels": "llmquiz"},
        {"method": "text"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_another_protocol_gets_its_own_folder(fake, write_quiz, asked, change):
    first = quizharness.run(write_quiz(1), api=fake.url)
    files = {path: path.read_bytes() for path in first.run.folder.iterdir()}
    asked(fake)
    second = quizharness.run(write_quiz(1), api=fake.url, **change)
    assert asked(fake) == [0] * 4
    assert second.run.folder == Path("runs/poll/fake-chatml~2")
    assert files == {path: path.read_bytes() for path in first.run.folder.iterdir()}
    assert quizharness.run(write_quiz(1), api=fake.url, **change).run.folder == second.run.folder
    assert quizharness.run(write_quiz(1), api=fake.url).run.folder == first.run.folder
    assert asked(fake) == []


def test_another_quiz_of_the_same_name_gets_its_own_folder(fake, write_quiz):
    first = quizharness.run(write_quiz(name="a/poll.json"), api=fake.url)
    other = quizharness.run(write_quiz(name="b/poll.json", wording="Claim"), api=fake.url)
    moved = quizharness.run(write_quiz(name="c/poll.json"), api=fake.url)
    assert other.run.folder != first.run.folder == moved.run.folder


def test_a_log_cut_at_any_byte_loses_only_what_was_cut(fake, write_quiz, asked):
    first = quizharness.run(write_quiz(2), api=fake.url, explain=False)
    whole = stored(first)
    line_end = whole.index(b"\n")
    for size in [0, line_end, line_end + 1, *random.Random(1).sample(range(len(whole)), 5)]:
        (first.run.folder / "readings.jsonl").write_bytes(whole[:size])
        asked(fake)
        result = quizharness.run(write_quiz(2), api=fake.url, explain=False)
        assert len(asked(fake)) == 6 - whole[: size + 1].count(b"\n")
        assert len([json.loads(line) for line in stored(result).splitlines()]) == 6
        assert result.summary.answers == first.summary.answers


def test_a_damaged_line_is_named_and_asked_again(fake, write_quiz, asked, caplog):
    result = quizharness.run(write_quiz(1), api=fake.url, explain=False)
    lines = stored(result).splitlines(keepends=True)
    (result.run.folder / "readings.jsonl").write_bytes(lines[0] + b"\0\0\n" + lines[2])
    asked(fake)
    assert quizharness.run(write_quiz(1), api=fake.url, explain=False).finished
    assert asked(fake) == [0]
    assert "readings.jsonl, line 2" in caplog.text


def command(quiz, fake, prelude=""):
    script = f"{prelude}\nfrom quizharness.cli import main; main()"
    return [sys.executable, "-c", script, "run", quiz, "--api", fake.url, "--concurrency", "2"]


def finish(quiz, fake, asked, total):
    """Resume, and check that exactly the readings that were not stored are asked."""
    kept = Path("runs/poll/fake-chatml/readings.jsonl").read_bytes().count(b"\n")
    assert 0 < kept < total
    fake.faults = Faults()
    asked(fake)
    result = quizharness.run(quiz, api=fake.url)
    assert len(asked(fake)) == total - kept
    assert result.finished
    assert stored(result).count(b"\n") == total


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 1), (signal.SIGKILL, -9)])
def test_an_interrupted_process_resumes(write_quiz, asked, how, status):
    quiz, log = write_quiz(40), Path("runs/poll/fake-chatml/readings.jsonl")
    with FakeEndpoint("webui", OPINION, Faults(latency=0.03)).serve() as fake:
        with subprocess.Popen(command(quiz, fake), stderr=subprocess.PIPE) as process:
            while process.poll() is None and not (log.exists() and log.stat().st_size):
                time.sleep(0.01)
            process.send_signal(how)
            assert b"Traceback" not in process.stderr.read()
        assert process.returncode == status
        time.sleep(0.1)
        finish(quiz, fake, asked, 160)


def test_a_full_disk_stops_cleanly_and_resumes(write_quiz, asked):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))"
    quiz = write_quiz(40)
    with FakeEndpoint("webui", OPINION).serve() as fake:
        done = subprocess.run(command(quiz, fake, limit), capture_output=True, text=True)
        assert done.returncode == 1
        assert "readings.jsonl: cannot write" in done.stderr
        assert "Traceback" not in done.stderr
        finish(quiz, fake, asked, 160)


def test_two_writers_cannot_share_a_run(fake, write_quiz, asked):
    folder = quizharness.run(write_quiz(), api=fake.url, limit=1).run.folder
    asked(fake)
    with claim(folder, lambda _: None), pytest.raises(StorageError, match="another process"):
        quizharness.run(write_quiz(), api=fake.url)
    assert asked(fake) == []


def test_a_budget_stops_a_run_and_nothing_paid_for_is_lost(fake_endpoint, write_quiz, asked):
    fake = fake_endpoint("openai", OPINION)
    quiz, connection = write_quiz(30), Connection(api=fake.url, token_budget=2500, concurrency=4)
    first = quizharness.run(quiz, connection)
    paid = len(asked(fake))
    assert not first.finished
    assert 0 < paid == stored(first).count(b"\n") < 120
    assert quizharness.run(quiz, api=fake.url).finished
    assert len(asked(fake)) == 120 - paid


@pytest.mark.parametrize(
    ("content", "message"), [('{"format": 2}', "newer quizharness"), ('{"form', "damaged at")]
)
def test_a_record_that_cannot_be_read_is_left_alone(fake, write_quiz, content, message):
    record = quizharness.run(write_quiz(1), api=fake.url).run.folder / "run.json"
    record.write_text(content)
    with pytest.raises(InputError, match=message):
        quizharness.run(write_quiz(1), api=fake.url)
    assert record.read_text() == content
