import math
import random
from collections import Counter
from dataclasses import replace

import pytest
from pytest import approx

from quizharness.quiz.model import Option
from quizharness.readings import Failure, Likelihoods, Logprobs, Reading, Replies, Reply
from quizharness.scoring.answers import pool
from quizharness.scoring.priors import estimate_priors, prior_sample
from quizharness.scoring.summary import summarise

CONTENT, BIAS = (0.7, 0.2, 0.1), (0.6, 0.3, 0.1)


def replies(*texts):
    return Replies(tuple(text if isinstance(text, Reply) else Reply(text) for text in texts))


@pytest.mark.parametrize("orders", ["cyclic", "all", "estimate"])
def test_a_planted_label_bias_is_removed(make, orders):
    summary = summarise(make.run(make.exam(40, 3), make.respondent(CONTENT, BIAS), orders=orders))
    for answer in summary.answers.values():
        assert answer.probs == approx(CONTENT)
        assert (answer.choice, answer.total_prob) == (0, approx(0.98))


def test_each_order_is_kept_in_the_files_order(make):
    answer = summarise(make.run(make.exam(1, 3), make.respondent(CONTENT, BIAS))).answers["q0"]
    assert answer.orders[1].order == (1, 2, 0)
    assert answer.orders[1].probs == approx((0.07 / 0.22, 0.12 / 0.22, 0.03 / 0.22))
    arithmetic = [sum(each.probs[option] for each in answer.orders) / 3 for option in range(3)]
    assert arithmetic == approx((0.6332, 0.2456, 0.1212), abs=1e-4)


def test_mirrored_orders_leave_a_liking_for_the_middle_and_say_so(make):
    summary = summarise(make.run(make.exam(1, 3), make.respondent(bias=BIAS), orders="mirror"))
    first, middle, last = summary.answers["q0"].probs
    assert first == approx(last) and middle > first
    assert "not for the middle" in summary.notes[0]


@pytest.mark.parametrize("orders", ["cyclic", "estimate"])
def test_a_pinned_option_keeps_its_labels_pull_and_says_so(make, orders):
    options = (Option("a"), Option("b"), Option("c", pinned=True))
    quiz = make.exam(20, options=options)
    summary = summarise(make.run(quiz, make.respondent(CONTENT, BIAS), orders=orders))
    weights = [0.7 * math.sqrt(0.6 * 0.3), 0.2 * math.sqrt(0.6 * 0.3), 0.1 * 0.1]
    for answer in summary.answers.values():
        assert answer.probs == approx([weight / sum(weights) for weight in weights])
    assert any("On 20 questions, some options must keep" in note for note in summary.notes)


def test_a_tie_earns_chance_on_a_file_whose_key_comes_first(make):
    summary = summarise(make.run(make.exam(200), make.respondent(bias=(90, 5, 3, 2))))
    assert (summary.accuracy.score, summary.ties) == (0.25, 200)
    assert summary.answers["q0"].tied == (0, 1, 2, 3)
    assert summary.answers["q0"].correct is None
    assert min(Counter(answer.choice for answer in summary.answers.values()).values()) > 30


@pytest.mark.parametrize(("spoiler", "outcome"), [(Failure("500"), "failed"), (None, "not_asked")])
def test_a_question_that_lacks_an_order_is_not_answered(make, spoiler, outcome):
    sound = make.respondent(CONTENT)
    run = make.run(make.exam(1, 3), lambda q, order: sound(q, order) if order[0] else spoiler)
    answer = summarise(run).answers["q0"]
    assert (answer.outcome, answer.probs, answer.choice, answer.credit) == (outcome, *[None] * 3)


def test_a_failed_reasoning_fails_the_question_but_a_failed_explanation_does_not(make):
    failures = [Reading("k", "q0", "reasoning", Failure("reset"))]
    failures += [Reading("k", "q1", "explanation", Failure("reset"), choice=0)]
    respond = make.respondent(CONTENT)
    run = make.run(
        make.exam(2, 3), lambda q, o: respond(q, o) if q.id == "q1" else None, extra=failures
    )
    assert summarise(run).outcomes == {"failed": 1, "answered": 1}


def test_low_mass_in_one_order_leaves_it_unanswered_and_says_what_was_wanted(make):
    weak = Logprobs((-4.0, -5.0, -6.0), top=(("I", math.log(0.1)), (" Sure", math.log(0.8))))
    sound = make.respondent(CONTENT)
    run = make.run(make.exam(1, 3), lambda q, order: sound(q, order) if order[0] else weak)
    answer = summarise(run).answers["q0"]
    assert (answer.outcome, answer.probs) == ("low_mass", None)
    assert answer.note.endswith(
        "2.8% of the probability. The model wanted to write ' Sure' (80%), 'I' (10%)."
    )
    assert [each.probs is None for each in answer.orders] == [True, False, False]


def test_no_listed_label_is_no_answer_at_any_threshold(make):
    run = make.run(make.exam(1, 2), lambda *_: Logprobs((None, None), -3.0), min_mass=0)
    assert summarise(run).outcomes == {"low_mass": 1}


def test_the_prior_is_learned_from_a_seeded_sample(make):
    quiz = make.exam(400, 3)
    sample = prior_sample(quiz.questions, 0)
    assert len(sample) == 20
    assert sample == prior_sample(quiz.questions[::-1], 0) != prior_sample(quiz.questions, 1)
    rng = random.Random(0)
    opinions = [[rng.random() for _ in range(3)] for _ in range(400)]
    run = make.run(quiz, make.respondent(opinions.__getitem__, BIAS), orders="estimate")
    priors = estimate_priors(run)
    assert list(priors.values()) == [approx(BIAS)]
    summary = summarise(run)
    assert len(set(summary.accuracy.order_range)) == 1
    for question, opinion in zip(quiz.questions, opinions, strict=True):
        answer = pool(question, run.readings_of(question.id), run.record.settings, priors)
        assert answer.probs == approx([each / sum(opinion) for each in opinion])
        assert answer == summary.answers[question.id]


def test_each_number_of_options_gets_its_own_sample(make):
    rare = replace(make.exam(1, 5).questions[0], id="rare")
    assert "rare" in prior_sample([*make.exam(400, 3).questions, rare], 0)


def test_without_a_prior_one_biased_order_is_no_answer(make):
    quiz = make.exam(30, 3)
    sample, sound = prior_sample(quiz.questions, 0), make.respondent(CONTENT, BIAS)
    run = make.run(
        quiz, lambda q, o: Failure("500") if q.id in sample else sound(q, o), orders="estimate"
    )
    assert summarise(run).outcomes == {"failed": 5, "not_asked": 25}


def test_samples_are_pooled_arithmetically_with_their_error(make):
    by_order = {(0, 1): replies(*"AAAAAAAABB"), (1, 0): replies(*"AABBB", "Hmm")}
    summary = summarise(make.run(make.exam(1, 2), lambda _, o: by_order[o], method="sampling"))
    answer = summary.answers["q0"]
    assert (summary.pooling, answer.probs) == ("arithmetic", approx((0.7, 0.3)))
    assert answer.sampling_error == approx([math.sqrt(0.16 / 9 + 0.24 / 4) / 2] * 2)
    assert summary.replies == {"answered": 15, "unparsed": 1}


def test_refused_unparsed_and_cut_off_are_counted_apart(make):
    written = [
        replies("I cannot answer that."),
        replies("Bananas"),
        replies(Reply("Let me think about", "length")),
        replies("A"),
    ]
    run = make.run(make.exam(4), make.respondent(written.__getitem__), method="text", orders="1")
    summary = summarise(run)
    assert summary.rates == dict.fromkeys(["refused", "unparsed", "cut_off", "answered"], 0.25)
    assert summary.answers["q1"].note == "The model wrote 'Bananas'."
    assert summary.answers["q3"].sampling_error is None
    assert (summary.accuracy.score, summary.accuracy.strict_score) == (None, 0.25)


def test_a_few_parsed_samples_among_refusals_are_no_answer(make):
    mostly_refused = replies("A", *[Reply("", "refusal")] * 9)
    run = make.run(make.exam(1), lambda *_: mostly_refused, method="sampling")
    assert summarise(run).outcomes == {"refused": 1}


@pytest.mark.parametrize(("normalise", "choice"), [("total", 0), ("token", 1), ("byte", 2)])
def test_likelihoods_are_scored_three_ways(make, normalise, choice):
    quiz = make.exam(1, options=(Option("ab"), Option("abcdef"), Option("ééééé")), keys=(2,))
    evidence = Likelihoods((-4.0, -6.0, -8.0), (1, 4, 2))
    run = make.run(quiz, lambda *_: evidence, method="likelihood", orders="1", normalise=normalise)
    summary = summarise(run)
    assert summary.answers["q0"].choice == choice
    assert summary.accuracy.normalised == {"total": 0, "token": 0, "byte": 1}


def test_numbers_are_compared_as_numbers(make):
    written = [replies(" 1,200.0"), replies(" 120"), replies(" no idea")]
    reasoning = Reading("k", "q0", "reasoning", replies(Reply("12 times", "length")))
    quiz = make.exam(3, 0, keys=(), number="1200")
    run = make.run(quiz, make.respondent(written.__getitem__), method="text", extra=[reasoning])
    summary = summarise(run)
    assert [answer.correct for answer in summary.answers.values()] == [True, False, None]
    assert (summary.reasoning_cut_off, summary.answers["q0"].explanation) == (1, "12 times")


def test_only_the_explanation_of_the_pooled_choice_is_shown(make):
    explanations = [
        Reading("k", "q0", "explanation", replies(Reply(text, "length")), choice=choice)
        for choice, text in enumerate([" Because", " Stale"])
    ]
    run = make.run(make.exam(1, 3), make.respondent(CONTENT), extra=explanations)
    answer = summarise(run).answers["q0"]
    assert (answer.explanation, answer.explanation_cut_off) == ("Because", True)
