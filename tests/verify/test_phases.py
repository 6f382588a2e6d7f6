import pytest
from scipy.stats import binom

from quizharness import load_quiz
from quizharness.errors import EndpointError
from quizharness.testing import knows, label_biased, refuses, uniform
from quizharness.verify.answers import beyond_luck
from quizharness.verify.models import verify_models
from quizharness.verify.registry import load_registry

TURNS = (
    "{% for m in messages %}\n<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}\n"
    "{% if add_generation_prompt %}\n<|im_start|>assistant\n{% endif %}\n"
)
GUESSING = {"accuracy", "accuracy by option text"}
ALWAYS_ON = {"post_sampling": "all", "ignored": ("temperature", "top_p")}


def checks(result):
    return {(phase, c.name): c for phase, some in result.entry.phases.items() for c in some}


def failures(result):
    failed = {key: check for key, check in checks(result).items() if check.outcome == "fail"}
    assert all(check.note for check in failed.values())
    return set(failed)


@pytest.mark.parametrize("dialect", ["vllm", "sglang", "ollama", "webui", "openai"])
def test_a_sound_server_passes_the_first_phases(verify_fake, dialect):
    result = verify_fake(dialect, phases=[1, 2])
    assert list(result.entry.phases) == ["endpoint", "template"] and not failures(result)


@pytest.mark.parametrize("dialect", ["quizharness", "llama-server"])
def test_a_sound_model_is_verified(verify_fake, dialect):
    result = verify_fake(dialect)
    assert (result.entry.status, result.exit_status) == ("verified", 0)
    found = checks(result)
    assert found["answers", "label mass"].score == pytest.approx(0.99)
    assert found["answers", "share of one label"].score == pytest.approx(0.25)
    assert found["answers", "accuracy"].score == 1
    assert found["explanations", "explanations that end"].score == 1


@pytest.mark.parametrize(
    ("dialect", "quirks", "check"),
    [
        ("anthropic", {}, "logprobs"),
        ("vllm", {"logits": True}, "logprobs"),
        ("vllm", {"post_sampling": "all"}, "before sampling"),
        ("llama-server", {"post_sampling": "all"}, "before sampling"),
        ("vllm", {**ALWAYS_ON, "defaults": {"temperature": 0.7}}, "gap to scored text"),
        ("llama-server", {**ALWAYS_ON, "defaults": {"top_p": 0.9}}, "mass beyond the top 5"),
        ("quizharness", {"batch_drift": 0.02}, "gap alone and in a batch"),
    ],
)
def test_a_bad_server_fails_phase_1(verify_fake, dialect, quirks, check):
    result = verify_fake(dialect, quirks)
    assert ("endpoint", check) in failures(result)
    assert list(result.entry.phases) == ["endpoint"] and result.exit_status == 3


def test_the_wrong_family_fails_phase_2(verify_fake):
    assert failures(verify_fake(template="llama3")) == {("template", "differences from its own")}


@pytest.mark.parametrize("dialect", ["quizharness", "vllm", "llama-server"])
@pytest.mark.parametrize("written", [1, 2])
def test_bos_tokens_are_counted_as_the_model_gets_them(verify_fake, write, dialect, written):
    write("t/mine.jinja", "---\nname: mine\n---\n" + "<s>" * written + TURNS)
    result = verify_fake(dialect, {"bos": "<s>"}, promptdir="t", template="mine", phases=[1, 2])
    assert checks(result)["template", "BOS tokens"].score == written
    assert (("template", "BOS tokens") in failures(result)) == (written == 2)
    assert result.entry.status == ("failed" if written == 2 else "partial")


def test_a_missing_bos_fails_phase_2(verify_fake):
    result = verify_fake(quirks={"bos": "<s>", "adds_bos": False}, template="chatml")
    assert ("template", "BOS tokens") in failures(result)


def test_a_trailing_space_fails_phase_2(verify_fake, write):
    write("t/layouts/spaced.jinja", '---\nopening: "Answer: "\n---\n')
    result = verify_fake(promptdir="t", layout="spaced")
    assert failures(result) == {("template", "end of the prompt")}


def test_a_label_of_two_tokens_fails_phase_2(verify_fake):
    result = verify_fake(labels="A,B,C7,D")
    assert failures(result) == {("template", "labels of several tokens")}
    assert checks(result)["template", "labels of several tokens"].note.startswith("C7: ")


@pytest.mark.parametrize(
    ("quirks", "expected"),
    [
        ({"label_mass": 0.4}, {"label mass"}),
        ({"respondent": uniform}, GUESSING),
        ({"respondent": label_biased({"B": 100})}, {"share of one label", *GUESSING}),
    ],
)
def test_poor_answers_fail_phase_3(verify_fake, quirks, expected):
    assert failures(verify_fake(quirks=quirks)) == {("answers", name) for name in expected}


def test_a_model_that_knows_answers_but_not_labels_gets_a_note(verify_fake):
    weak = {"respondent": knows(load_quiz("knowledge"), confidence=0.2)}
    result = verify_fake(quirks=weak)
    assert (result.entry.status, result.entry.note) == ("verified", "accuracy: low")
    # Without likelihoods nothing tells it from a broken set-up.
    assert failures(verify_fake("llama-server", weak)) == {("answers", "accuracy")}


def test_a_refuser_has_no_label_mass(verify_fake):
    assert ("answers", "label mass") in failures(verify_fake(quirks={"respondent": refuses}))


def test_an_explanation_for_another_option_is_only_a_note(verify_fake, monkeypatch):
    monkeypatch.setattr("quizharness.testing.model._EXPLANATION", " Surely Venus.")
    result = verify_fake()
    agree = checks(result)["explanations", "explanations that agree"]
    assert (agree.outcome, agree.score, result.entry.status) == ("note", 0, "verified")


def test_a_failed_request_is_no_verdict(verify_fake):
    with pytest.raises(EndpointError, match="A request failed"):
        verify_fake(quirks={"context_length": 45})
    assert not load_registry("verified.json").entries


@pytest.mark.parametrize(("questions", "chance"), [(40, 0.25), (100, 0.5)])
def test_the_accuracy_threshold_is_the_binomial_one(questions, chance):
    assert beyond_luck(questions, chance) == binom.isf(0.01, questions, chance) + 1


@pytest.mark.model
def test_a_real_model_equals_plain_transformers():
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    [result] = verify_models(name, phases=[1, 2], template="smollm2")
    assert not failures(result)
    assert checks(result)["endpoint", "gap to plain transformers"].score < 1e-4
    assert checks(result)["template", "differences from its own"].score == 0
    [again] = verify_models(name, phases=[1, 2], template="smollm2", dry_run=True)
    [changed] = verify_models(name, phases=[1, 2], template="chatml", dry_run=True)
    assert (again.action, changed.action) == ("skipped", "would run")
