"""Phase 3: does the model answer with a label, and know easy things?"""

import math
from statistics import fmean

from quizharness.scoring.results import Summary
from quizharness.scoring.summary import summarise
from quizharness.verify.results import Check, as_note, at_least, at_most, unchecked
from quizharness.verify.subject import Subject, easy_quiz

# Below a half, the model would rather write something other than any of the labels.
_LEAST_MASS = 0.5
# Asking every order cancels a bias. Past this, an opinion rests on a tenth of the probability.
_MOST_ON_ONE_LABEL = 0.9
# How often a model that only guesses may pass.
_LUCK = 0.01


async def check_answers(subject: Subject) -> list[Check]:
    summary = summarise(await subject.ask(method="logprobs", orders="cyclic", explain=False))
    answers = summary.answers.values()
    mass = at_least(
        "label mass",
        fmean(answer.total_prob or 0.0 for answer in answers),
        _LEAST_MASS,
        "The model wants to write something other than a label. Try `quizharness "
        "templates rank`, or another --layout.",
    )
    bias = unchecked("share of one label", "No question was answered.")
    if effects := summary.order_effects:
        bias = at_most(
            bias.name,
            effects.label_shares[effects.favourite],
            _MOST_ON_ONE_LABEL,
            f"The model answers {effects.favourite} whatever it stands for. Try other --labels, "
            "or `run --method likelihood`.",
        )
    return [mass, bias, *await _accuracies(subject, summary)]


async def _accuracies(subject: Subject, by_label: Summary) -> list[Check]:
    """If a model knows the answers but cannot name their labels, its set-up is not to blame."""
    broken = (
        "On easy questions the model does no better than guessing could. Check the weights and "
        "the template."
    )
    if not subject.backend.endpoint.likelihoods:
        unsure = f"{broken} A very small model may just be too weak: verify it without --api."
        return [_accuracy("accuracy", by_label, unsure)]
    labelled = _accuracy("accuracy", by_label, broken)
    if labelled.outcome == "pass":
        return [labelled]
    template = subject.prompter().wording.template
    run = await subject.ask(method="likelihood", template=template, explain=False)
    worded = _accuracy("accuracy by option text", summarise(run), broken)
    if worded.outcome == "fail":
        return [labelled, worded]
    weak = (
        "The model knows the answers but cannot pick their labels, so its label probabilities say "
        "little about any quiz. Use `run --method likelihood`, or a larger model."
    )
    return [as_note(_accuracy("accuracy", by_label, weak)), worded]


def _accuracy(name: str, summary: Summary, advice: str) -> Check:
    questions = easy_quiz().questions
    chance = fmean(1 / len(question.options) for question in questions)
    score = fmean(answer.credit or 0.0 for answer in summary.answers.values())
    return at_least(name, score, beyond_luck(len(questions), chance) / len(questions), advice)


def beyond_luck(questions: int, chance: float) -> int:
    """The fewest right answers that guessing reaches no more often than `_LUCK`."""
    tail = 0.0
    for right in range(questions, 0, -1):
        tail += math.comb(questions, right) * chance**right * (1 - chance) ** (questions - right)
        if tail > _LUCK:
            return right + 1
    return 1
