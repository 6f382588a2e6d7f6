import json
import re

import pytest

from quizharness.cli import main


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write_quiz(tmp_path):
    """Statements numbered from 0, where Yes adds `weight` to the one axis and is the key."""

    def write(count=4, *, name="poll.json", weight=1, wording="Statement", **texts):
        questions = [
            {
                "id": f"q{number}",
                "text": texts.get(f"q{number}", f"{wording} #{number}#"),
                "options": [{"text": "Yes", "weights": {"x": weight}}, "No", "Perhaps"],
                "answer": "Yes",
            }
            for number in range(count)
        ]
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps({"axes": {"x": {"multiplier": 1}}, "questions": questions}))
        return path

    return write


@pytest.fixture
def asked():
    """The number of the statement in each prompt that a fake got since the last call."""

    def numbers(fake):
        bodies = [json.dumps(r.json) for r in fake.requests if "tokenize" not in r.path]
        fake.requests.clear()
        return sorted(int(number) for body in bodies for number in re.findall(r"#(\d+)#", body))

    return numbers


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return call
