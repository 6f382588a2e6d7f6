import csv
import json
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

import quizharness
from quizharness import InputError
from quizharness.studies.file import load_study
from quizharness.testing import fixed


def follows_its_persona(shown):
    return fixed({"Yes": 9, "No": 1} if "optimist" in shown.prompt else {"Yes": 2, "No": 8})(shown)


@pytest.fixture
def write_study(write_quiz):
    write_quiz(2, name="work/poll.json")

    def write(text):
        Path("work/moods.yaml").write_text(f"quizzes: [poll.json]\n{text}")
        return Path("work/moods.yaml")

    return write


def test_a_grid_runs_resumes_and_exports(cli, fake_endpoint, write_study, asked):
    one, two = fake_endpoint("quizharness", follows_its_persona), fake_endpoint("openai")
    study = write_study(f"""
models:
  - {{name: one, api: "{one.url}"}}
  - {{name: two, api: "{two.url}", concurrency: 2, settings: {{orders: 1}}}}
personas: {{none: , sunny: You are an optimist.}}
layouts: [default, paraphrase-1]
settings: {{explain: false}}
""")
    assert cli("study", study, "--dry-run")[1] == "8 runs, 32 requests.\n"
    status, _, err = cli("study", study)
    assert (status, len(asked(one)), len(asked(two))) == (0, 24, 8)
    assert err.startswith("Study moods: 8 runs, 32 requests.")

    status, out, _ = cli("study", study, "--json")
    assert (status, asked(one), asked(two)) == (0, [], [])
    folder = Path(json.loads(out)["study"])
    scores = {
        tuple(run.record.cell[factor] for factor in ("model", "persona", "layout")): s.axes[
            "x"
        ].score
        for run, s in quizharness.open_results([folder])
    }
    assert len(scores) == 8
    assert scores["one", "sunny", "paraphrase-1"] == pytest.approx(1.8, abs=1e-3)
    assert scores["one", "none", "default"] == pytest.approx(0.4, abs=1e-3)
    with (folder / "table.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == 16
    assert (folder / "report.html").exists()


def test_each_local_model_is_loaded_once_and_alone(fake_endpoint, write_study, monkeypatch):
    events, url = [], fake_endpoint("quizharness").url

    @asynccontextmanager
    async def local_server(model, **_):
        events.append(f"load {model}")
        yield url
        events.append(f"stop {model}")

    monkeypatch.setattr("quizharness.backends.local.local_server", local_server)
    done = quizharness.run_study(write_study("models: [org/a, org/b]\nlabels: [letters, llmquiz]"))
    assert events == ["load org/a", "stop org/a", "load org/b", "stop org/b"]
    assert [result.summary.model for result in done.results] == ["a", "a", "b", "b"]


def test_a_model_that_cannot_be_reached_does_not_stop_the_rest(cli, fake_endpoint, write_study):
    locked, working = fake_endpoint("openai", api_key="k"), fake_endpoint("openai")
    study = write_study(f'models: [{{name: locked, api: "{locked.url}"}}, "{working.url}"]')
    status, _, err = cli("study", study)
    assert status == 1
    assert "locked stopped" in err
    assert len(quizharness.open_results(["runs/studies/moods"])) == 1


@pytest.mark.parametrize(
    "table",
    [
        "Name,Home town\nnorth,Oslo\nsouth,{{ Rome }}\n",
        "\ufeffOur panel;\r\n\r\nNAME ;home town\r\nnorth;Oslo\r\n;\r\nsouth;{{ Rome }}\r\n",
    ],
    ids=["clean", "spreadsheet"],
)
def test_personas_come_from_a_table(write_study, table):
    Path("work/people.csv").write_text(table, encoding="utf-8")
    personas = "personas: {table: people.csv, name: name, template: 'You live in {{ home_town }}.'}"
    study = write_study(f"models: [m]\n{personas}")
    expected = {"north": "You live in Oslo.", "south": "You live in {{ Rome }}."}
    assert load_study(study).personas == expected
    Path("work/people.csv").write_text("name,home town\nnorth,Oslo\nsouth,\n")
    with pytest.raises(InputError, match=r"home_town.*people\.csv"):
        load_study(study)


def test_every_problem_is_listed_at_once(write_study):
    study = write_study("""
models: [a/same, b/same, {name: nothing}, {model: m, concurrency: many}]
persona: {}
settings: {layout: mmlu}
""")
    with pytest.raises(InputError) as error:
        load_study(study)
    for part in ('"persona"', "`layouts`", "model 3: give", "model 4: concurrency", '"same"'):
        assert part in str(error.value)


def test_a_bad_layout_is_found_before_any_request(fake_endpoint, write_study):
    fake = fake_endpoint("openai")
    with pytest.raises(InputError, match="nonesuch"):
        quizharness.run_study(write_study(f'models: ["{fake.url}"]\nlayouts: [default, nonesuch]'))
    assert fake.requests == []
