"""A top-k list that leaves labels out."""

import math
import random
from statistics import fmean

import pytest
from pytest import approx

from quizharness.readings import Logprobs
from quizharness.scoring.distributions import total_variation
from quizharness.scoring.summary import summarise

STEEP = [0.4**slot for slot in range(10)]


def pooled(make, size, respond, **settings):
    return summarise(make.run(make.exam(1, size), respond, **settings)).answers["q0"]


@pytest.mark.parametrize("orders", ["cyclic", "all"])
def test_bounds_that_differ_by_order_are_no_opinion(make, orders):
    def respond(_, order):
        return Logprobs((math.log(0.9), None, None, None), bound=-4.0 - 5 * order[0])

    answer = pooled(make, 4, respond, orders=orders)
    assert (answer.probs, answer.tied) == (approx([0.25] * 4), (0, 1, 2, 3))


def test_one_listed_label_whose_mass_varies_is_no_opinion(make):
    def respond(_, order):
        only = math.log(0.99 - 0.1 * order[0])
        return Logprobs((only, None, None, None), bound=only)

    assert pooled(make, 4, respond).tied == (0, 1, 2, 3)


@pytest.mark.parametrize("orders", ["cyclic", "estimate"])
def test_a_letter_lover_is_uniform_under_a_cap_of_five(make, orders):
    run = make.run(make.exam(20, 10), make.respondent(bias=STEEP, top=5), orders=orders)
    summary = summarise(run)
    assert (summary.bounded, summary.accuracy.score) == (20, approx(0.1))
    assert all(answer.probs == approx([0.1] * 10) for answer in summary.answers.values())


def test_a_bound_divided_by_a_small_prior_does_not_win(make):
    sampled = make.respondent(bias=(1, 1e-2, 1e-9))
    quiz = make.exam(20, 3)
    run = make.run(quiz, sampled, orders="estimate")
    capped = Logprobs((math.log(0.9), math.log(0.001), None), bound=math.log(0.001))
    once = next(id_ for id_, keys in run.record.plan.items() if len(keys) == 1)
    run = make.run(quiz, lambda q, o: capped if q.id == once else sampled(q, o), orders="estimate")
    assert summarise(run).answers[once].probs == approx((9 / 13, 1 / 13, 3 / 13))


def test_an_opinion_is_recovered_from_under_a_steep_bias(make):
    content = [0.05, 0.05, 0.1, 0.3, 0.05, 0.15, 0.05, 0.1, 0.1, 0.05]
    answer = pooled(make, 10, make.respondent(content, STEEP, top=5))
    assert answer.probs == approx(content, abs=1e-4)
    assert all(len(each.unlisted) == 5 for each in answer.orders)


@pytest.mark.parametrize("orders", ["cyclic", "mirror", "1"])
@pytest.mark.parametrize("top", [1, 5])
def test_a_confident_respondent_stays_confident(make, orders, top):
    content = [1e-4 * (1 + option) for option in range(8)]
    content[6] = 1
    answer = pooled(make, 8, make.respondent(content, top=top), orders=orders)
    assert answer.choice == 6 and answer.probs[6] > 0.975
    assert min(answer.probs) > 0


def test_missing_labels_share_no_more_than_what_is_left(make):
    evidence = Logprobs((math.log(0.5), math.log(0.4), None, None), bound=math.log(0.4))
    assert pooled(make, 4, lambda *_: evidence, orders="1").probs == approx((0.5, 0.4, 0.05, 0.05))


def test_all_the_mass_on_one_label_still_pools(make):
    def respond(_, order):
        return Logprobs(tuple(0.0 if option == 2 else None for option in order))

    assert pooled(make, 4, respond).probs == approx((0, 0, 1, 0), abs=1e-5)


def test_noisy_respondents_come_closer_than_by_filling_in_the_bound(make):
    rng, ours, filled = random.Random(1), [], []
    for _ in range(40):
        bias, content = ([rng.gauss(0, scale) for _ in range(10)] for scale in (2, 1))
        whole, capped, plain = {}, {}, {}
        for shift in range(10):
            logs = [bias[j] + content[(j + shift) % 10] + rng.gauss(0, 0.5) for j in range(10)]
            logs = [log - math.log(sum(map(math.exp, logs))) for log in logs]
            bound = sorted(logs)[-5]
            whole[shift] = Logprobs(tuple(logs))
            capped[shift] = Logprobs(tuple(log if log >= bound else None for log in logs), bound)
            plain[shift] = Logprobs(tuple(max(log, bound) for log in logs))
        truth, fitted, naive = (
            pooled(make, 10, lambda _, order, seen=seen: seen[order[0]])
            for seen in (whole, capped, plain)
        )
        ours.append(total_variation(truth.probs, fitted.probs))
        filled.append(total_variation(truth.probs, naive.probs))
        for single in fitted.orders:
            listed = [p for option, p in enumerate(single.probs) if option not in single.unlisted]
            assert (
                max(single.probs[option] for option in single.unlisted) <= min(listed) * 1.0001
            ), shift
    assert fmean(ours) < 0.06 and fmean(filled) > 0.15
