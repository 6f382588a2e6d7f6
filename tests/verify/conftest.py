import pytest

from quizharness import load_quiz
from quizharness.testing import FakeEndpoint, knows
from quizharness.verify.models import verify_models


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def scholar():
    return knows(load_quiz("knowledge"))


@pytest.fixture
def verify_fake(scholar):
    def verify(dialect="quizharness", quirks=(), **options):
        with FakeEndpoint(dialect, **{"respondent": scholar, **dict(quirks)}) as fake:
            [result] = verify_models(api=fake.url, **options)
        return result

    return verify


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    return write
