import inspect
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import quizharness
from quizharness.cli.run import run
from quizharness.settings import Settings, SettingsByName
from quizharness.testing import fixed

OPINION = fixed({"Yes": 7, "No": 2, "Perhaps": 1})


def test_json_is_all_that_is_printed(cli, fake_endpoint, write_quiz):
    url = fake_endpoint("vllm", OPINION, model="org/../tiny").url
    status, out, err = cli(
        *("run", "--questions", write_quiz(), "--api", url, "--json", "--template", "chatml"),
        *("--outdir", "out", "--addname", "v2", "--limit", 2),
    )
    summary = json.loads(out)
    assert status == 0
    assert Path(summary["run"]).parent == Path("out/poll")
    assert summary["model"].endswith("tiny-v2")
    assert (summary["method"], summary["questions"], summary["answered"]) == ("logprobs", 2, 2)
    assert summary["answers"]["q1"]["probs"] == pytest.approx([0.7, 0.2, 0.1])
    assert summary["answers"]["q1"]["total_prob"] == pytest.approx(0.99)
    axis = summary["axes"]["x"]
    assert [axis["score"], axis["choice_score"], axis["uniform"]] == pytest.approx([1.4, 2, 2 / 3])
    assert "Template: chatml" in err
    files = {path.name for path in Path(summary["run"]).glob("[!.]*")}
    assert files == {"run.json", "readings.jsonl", "summary.json", "report.html"}


def test_a_system_prompt_and_headers_are_sent_and_headers_never_stored(
    cli, fake_endpoint, write_quiz
):
    Path("persona.txt").write_text("You are {{ a }} pirate.")
    fake = fake_endpoint("openai", OPINION)
    status, out, err = cli(
        *("run", write_quiz(1), "--api", fake.url, "--sysprompt", "persona.txt"),
        *("--header", "X-Token: hush-hush", "--price-in", 2, "--price-out", 10),
    )
    last = next(request for request in fake.requests if "#0#" in str(request.json))
    assert (status, last.headers["x-token"]) == (0, "hush-hush")
    assert last.json["messages"][0] == {"role": "system", "content": "You are {{ a }} pirate."}
    written = "".join(path.read_text() for path in Path("runs").rglob("*") if path.is_file())
    assert "hush-hush" not in written + out + err
    usage = json.loads(next(Path("runs").rglob("summary.json")).read_text())["usage"]
    assert f"{(2 * usage['prompt_tokens'] + 10 * usage['completion_tokens']) / 1e6:.4f}" in out


def test_a_failed_question_exits_with_1(cli, fake_endpoint, write_quiz):
    url = fake_endpoint("vllm", OPINION, context_length=500).url
    status, out, err = cli("run", write_quiz(q3="endless " * 2000), "--api", url, "--json")
    assert (status, json.loads(out)["answered"]) == (1, 3)
    assert "Question q3 failed" in err


def test_a_dry_run_needs_no_model_and_writes_nothing(cli):
    status, out, _ = cli("run", "values", "--dry-run")
    assert status == 0
    assert "40 questions, 240 requests" in out
    assert "Strongly agree" in out
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--model"),
        (["nowhere.yaml", "--dry-run"], "nowhere.yaml"),
        (["values", "--questions", "values"], "once"),
        (["--dry-run", "--orders", "random"], "cyclic"),
        (["--dry-run", "--limit", "0"], "limit"),
        (["--dry-run", "--sysprompt", "gone.txt"], "gone.txt"),
        (["--dry-run", "--header", "secret"], "colon"),
    ],
)
def test_bad_usage_exits_with_2(cli, arguments, message):
    status, out, err = cli("run", *arguments)
    assert (status, out) == (2, "")
    assert message in err


def test_every_setting_is_an_option_and_a_keyword_with_one_default():
    options = inspect.signature(run).parameters
    assert list(SettingsByName.__annotations__) == list(Settings.model_fields)
    for name, field in Settings.model_fields.items():
        if name != "system_prompt":
            assert options[name].default == (None if field.default == () else field.default), name


def test_text_that_the_terminal_cannot_encode_is_spelt_out(write_quiz):
    command = [sys.executable, "-m", "quizharness", "run", write_quiz(q0="Olá"), "--dry-run"]
    out = subprocess.check_output(command, env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert rb"Ol\xe1" in out


def imported_by(script):
    probe = f"import sys\n{script}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", probe], text=True).split())


def test_help_imports_nothing_slow():
    modules = imported_by("from quizharness.cli import build_app; build_app()")
    assert not modules & {"httpx", "jinja2", "numpy", "pydantic", "yaml", "fastapi", "torch"}


def test_every_public_name_exists_and_none_needs_torch():
    assert {"run", "compare", "run_study"} <= set(quizharness.__all__)
    assert not imported_by("from quizharness import *") & {"torch", "transformers", "fastapi"}
