import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from quizharness.cli import main
from quizharness.errors import InputError
from quizharness.testing import FakeEndpoint
from quizharness.verify.models import verify_models
from quizharness.verify.registry import load_registry, save_entry

FILE = Path("verified.json")


def cli(capsys, *args):
    with pytest.raises(SystemExit) as stop:
        main(["verify", *args])
    printed = capsys.readouterr()
    return stop.value.code, printed.out + (printed.err if stop.value.code == 2 else "")


def test_a_result_stands_until_the_wording_changes(verify_fake, write):
    def action(**options):
        return verify_fake(promptdir="t", template="mine", phases=[2], **options).action

    write("t/mine.jinja", "---\nextends: chatml\n---\n")
    assert [action(), action(), action(reverify=True)] == ["ran", "skipped", "ran"]
    write("t/mine.jinja", "---\nextends: chatml\nsystem: Be kind.\n---\n")
    assert [action(dry_run=True), action(), action()] == ["would run", "ran", "skipped"]
    assert action(labels="digits") == "ran"


def test_a_failure_stands_until_it_is_retried(verify_fake):
    assert verify_fake(quirks={"batch_drift": 0.1}).exit_status == 3
    again = verify_fake()
    assert (again.action, again.exit_status) == ("skipped", 3)
    assert verify_fake(retry_failed=True).entry.status == "verified"
    assert len(load_registry(FILE).entries) == 1


def test_phases_add_up(verify_fake):
    assert verify_fake(phases=[1, 2]).entry.status == "partial"
    assert verify_fake(dry_run=True).reason == "answers, explanations"
    assert verify_fake(phases=[3]).entry.status == "verified"


def test_a_list_resumes_after_an_interrupt_and_outlives_a_bad_model():
    def interrupt(result):
        raise KeyboardInterrupt

    names = ["a-chatml", "missing", "b-chatml"]
    with FakeEndpoint("ollama", model=names[0], other_models=(names[2],)) as fake:
        with pytest.raises(KeyboardInterrupt):
            verify_models(names, api=fake.url, phases=[2], report=interrupt)
        results = verify_models(names, api=fake.url, phases=[2])
    assert [result.action for result in results] == ["skipped", "error", "ran"]
    assert [entry.model for entry in load_registry(FILE).entries] == names[::2]


def test_writers_lose_nothing(verify_fake):
    entry = verify_fake(phases=[2]).entry
    entries = [entry.model_copy(update={"model": f"m{n}"}) for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda each: save_entry(FILE, each), entries))
    assert len(load_registry(FILE).entries) == 9


def test_a_damaged_registry_is_named_and_left_alone(verify_fake):
    verify_fake(phases=[2])
    FILE.write_text(damaged := FILE.read_text().replace('"partial"', '"verified"'))
    with pytest.raises(InputError, match=r"verified.json: entries.0: .*make it partial"):
        verify_fake()
    assert FILE.read_text() == damaged


def test_the_bundled_registry_holds_whole_runs():
    entries = load_registry().entries
    assert entries and all(entry.revision and entry.status != "partial" for entry in entries)


def test_the_command_line(capsys, scholar):
    with FakeEndpoint("quizharness", scholar) as fake:
        status, text = cli(capsys, "--api", fake.url, "--template", "llama3")
        assert status == 3 and "2 template: fail" in text and "--template server" in text
        status, text = cli(capsys, "--api", fake.url, "--json")
    assert status == 0 and json.loads(text)[0]["entry"]["status"] == "verified"
    status, table = cli(capsys)
    assert status == 0 and "fake-chatml" in table and "SmolLM2-135M-Instruct" in table


@pytest.mark.parametrize(
    "bad", [("--phases", "5"), ("--phases", "x"), ("--max-memory", "lots"), ("--list", "nowhere")]
)
def test_bad_options_are_named(capsys, bad):
    status, text = cli(capsys, "some/model", *bad)
    assert status == 2 and (bad[0] in text or bad[1] in text)


def test_a_model_that_is_too_large_is_never_loaded(capsys, write):
    sizes = {"n_layer": 48, "n_embd": 1600, "n_head": 25}
    write("large/config.json", json.dumps({"model_type": "gpt2", **sizes}))
    status, text = cli(capsys, "large", "--max-memory", "4GB", "--device", "cpu")
    # 1,557,611,200 parameters of 4 bytes, a fifth more, and half a gigabyte.
    assert status == 0 and "skipped (needs about 8.0 GB of memory)" in text
