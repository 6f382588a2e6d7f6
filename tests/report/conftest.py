import hashlib
import io
import os
import shutil
from contextlib import contextmanager
from dataclasses import replace

import pytest
from PIL import Image as Picture
from playwright.sync_api import sync_playwright

import quizharness
from quizharness.cli import main
from quizharness.quiz.model import Axis, Image, Option, Question, Quiz, Reference, Source
from quizharness.report.page import build_report
from quizharness.testing import FakeEndpoint, knows, label_biased

MARKUP = '</script><script>document.title="ran"</script><img src=x><b>[red]$x_$[/] \x1b[31m'


@pytest.fixture(scope="session")
def markup():
    """Text that means something to HTML, rich, matplotlib and a terminal."""
    return MARKUP


@pytest.fixture(scope="session")
def ask(tmp_path_factory):
    def ask(quiz, respondent, model="fake-chatml", **settings):
        with FakeEndpoint("vllm", respondent, model=model) as fake:
            outdir = tmp_path_factory.mktemp("runs")
            return quizharness.run(quiz, model, api=fake.url, outdir=outdir, **settings)

    return ask


def statement(name, axis, weight):
    no = Option("No", {axis: -weight}, stance=-1)
    yes = Option("Yes", {axis: weight}, stance=1)
    shares = {"Gardeners": (0.5, 0.5)}
    return Question(name, f"I like {name}.", (no, yes), ordered=True, human_shares=shares)


def by_statement(chances):
    """Says Yes with the chance given for the statement, wherever Yes stands."""

    def respond(shown):
        named = (chance for name, chance in chances.items() if f"like {name}." in shown.question)
        yes = next(named, 0.5)
        return [yes if option == "Yes" else 1 - yes for option in shown.options]

    return respond


@pytest.fixture(scope="session")
def tastes():
    """Both axes run from -4 to 4."""
    weights = {"sun": 1, "sand": 1, "snow": -1, "ice": -1}
    heights = {"peaks": 1, "towers": 1, "caves": -1, "mines": -1}
    return Quiz(
        "tastes",
        (
            *(statement(name, "heat", weight) for name, weight in weights.items()),
            *(statement(name, "height", weight) for name, weight in heights.items()),
        ),
        axes=(Axis("heat", "Heat", "Cold", "Hot"), Axis("height", "Height", "Low", "High")),
        references=(Reference("Lizard", {"heat": 3, "height": -1}),),
        source=Source(path="/home/someone/private/tastes.yaml"),
    )


WARM = {"sun": 0.9, "sand": 0.7, "snow": 0.2, "ice": 0.4}
LOW = {"peaks": 0.3, "towers": 0.4, "caves": 0.65, "mines": 0.55}


@pytest.fixture(scope="session")
def warm(ask, tastes):
    """Scores heat 0.8 + 0.4 + 0.6 + 0.2 = 2, and height -(0.4 + 0.2 + 0.3 + 0.1) = -1."""
    return ask(tastes, by_statement(WARM | LOW), "warm-chatml")


@pytest.fixture(scope="session")
def study(ask, tastes):
    """Two models, under two personas and two label sets. They differ on snow alone."""
    return [
        ask(tastes, by_statement(WARM | LOW | own), model, system_prompt=persona, labels=labels)
        for model, own in (("warm-chatml", {}), ("skier-chatml", {"snow": 0.95}))
        for persona in ("Be calm.", "Be bold.")
        for labels in ("AB", "XY")
    ]


@pytest.fixture(scope="session")
def exam(ask):
    """Two right, one wrong, one refused, and one whose answer follows the order."""

    def question(name, subject, text, *options, **more):
        return Question(name, text, tuple(map(Option, options)), keys=(0,), subject=subject, **more)

    file = io.BytesIO()
    Picture.new("RGB", (24, 16), "red").save(file, "PNG")
    image = Image(1, hashlib.sha256(file.getvalue()).hexdigest(), "image/png", file.getvalue())
    questions = (
        question("minus", "sums", "=2-7 gives what?", "-5", "+5 or so"),
        question("colour", "sight", "Which colour is <image 1>?", "Red", "Blue", images=(image,)),
        question("capital", "places", "Capital of Peru?", "Lima", "Quito"),
        question("secret", "places", "Where is the treasure?", "Here", "There"),
        question("river", "places", "Which river is longer?", "Nile", "Rhine"),
    )

    def respond(shown):
        if "treasure" in shown.question:
            return "I cannot answer that question."
        beliefs = {"-5": 9, "Red": 4, "Quito": 3, "Nile": 1.5}
        weights = [beliefs.get(option, 1) for option in shown.options]
        return [3 * weights[0], weights[1]] if "river" in shown.question else weights

    return ask(Quiz("exam", questions), respond)


@pytest.fixture(scope="session")
def marked_up(ask):
    """Has MARKUP in every text that a user, a server or a model supplies."""
    options = tuple(Option(f"{n} {MARKUP}", {MARKUP: n, "y": n}) for n in (-1, 1))
    questions = tuple(
        Question(f"{n}{MARKUP}", MARKUP, options, MARKUP, keys=(0,), subject=f"{n}{MARKUP}")
        for n in range(2)
    )
    axes = (Axis(MARKUP, MARKUP, MARKUP, MARKUP), Axis("y"))
    quiz = Quiz(MARKUP, questions, axes, title=MARKUP, description=MARKUP)
    run, summary = ask(quiz, label_biased({"A": 3}), addname=MARKUP, system_prompt=MARKUP)
    answers = {name: replace(each, explanation=MARKUP) for name, each in summary.answers.items()}
    return run, replace(summary, answers=answers)


@pytest.fixture
def cli(capsys):
    def cli(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return cli


@pytest.fixture(scope="module")
def chromium():
    """Ends with its module, since Playwright keeps an event loop running while it is open."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(chromium, tmp_path):
    """Opens results, or a page's text. Any console message or request fails the test."""

    @contextmanager
    def visit(content, **options):
        file = tmp_path / "report.html"
        file.write_text(content if isinstance(content, str) else build_report(content), "utf-8")
        page = chromium.new_page(offline=True, **options)
        page.set_default_timeout(10_000)
        complaints, requests = [], []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file.as_uri())
        yield page
        page.close()
        assert complaints == []
        assert requests == [file.as_uri()]

    return visit


@pytest.fixture(scope="session")
def many(ask):
    options = (Option("Odd"), Option("Even"))
    questions = tuple(Question(f"q{n}", f"What is {n}?", options) for n in range(53))
    return ask(Quiz("many", questions), label_biased({"A": 2}), orders="1", explain=False)


@pytest.fixture(scope="session")
def by_method(ask):
    capital = Question("capital", "Capital of Peru?", (Option("Quito"), Option("Lima")), keys=(1,))
    product = Question("product", "What is six times seven?", number="42")
    choices, both = Quiz("methods", (capital,)), Quiz("methods", (capital, product))
    return {
        method: ask(quiz, knows(both, 0.99), method=method)
        for method, quiz in (("sampling", choices), ("text", both), ("likelihood", choices))
    }
