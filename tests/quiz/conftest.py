import io
import json
from textwrap import dedent

import PIL.Image
import pytest

from quizharness.errors import InputError
from quizharness.quiz import load_quiz


@pytest.fixture(autouse=True)
def no_allowed_folders(monkeypatch):
    monkeypatch.delenv("QUIZHARNESS_DATA", raising=False)


@pytest.fixture
def write(tmp_path):
    """Save bytes, text, or else records as JSON or JSON Lines."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = dedent(content).encode()
        elif name.endswith(".jsonl"):
            content = "\n".join(map(json.dumps, content)).encode()
        elif not isinstance(content, bytes):
            content = json.dumps(content).encode()
        path.write_bytes(content)
        return path

    return save


@pytest.fixture
def load(write):
    return lambda name, content: load_quiz(write(name, content))


@pytest.fixture
def problems(load):
    def attempt(name, content):
        with pytest.raises(InputError) as caught:
            load(name, content)
        return caught.value.problems

    return attempt


@pytest.fixture
def picture():
    def draw(colour="red", format="PNG", size=(32, 32)):
        buffer = io.BytesIO()
        PIL.Image.new("RGB", size, colour).save(buffer, format)
        return buffer.getvalue()

    return draw
