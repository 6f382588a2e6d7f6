import pytest

from quizharness.backends.base import Endpoint
from quizharness.cli import main
from quizharness.prompts.prompter import Prompter
from quizharness.quiz.model import Option, Question, Quiz
from quizharness.settings import Settings

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


@pytest.fixture
def question():
    def make(*options, text="Which is red?", **fields):
        made = tuple(o if isinstance(o, Option) else Option(o) for o in options)
        return Question(fields.pop("id", "q"), text, made, **fields)

    return make


@pytest.fixture
def prompter():
    """On a raw route with a ChatML model, unless `server` says otherwise."""

    def make(server=None, quiz=None, **settings):
        fields = {"model": "m", "route": "raw", "chat_template": CHATML, "eos_token": "</s>"}
        endpoint = Endpoint(**fields | (server or {}))
        return Prompter(Quiz("quiz", (), **quiz or {}), Settings(**settings), endpoint)

    return make


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")

    return save


@pytest.fixture
def templates(capsys):
    """Runs `quizharness templates ...`, and gives its exit status, output and errors."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(["templates", *arguments])
        return (stopped.value.code, *capsys.readouterr())

    return run
