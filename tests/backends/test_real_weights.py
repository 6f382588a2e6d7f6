"""The ways made for other servers, checked on real weights against the bundled server's own."""

import pytest

from quizharness.prompts.prompt import Continuations

pytestmark = pytest.mark.model


def test_echo_gives_the_likelihoods_of_the_prefix_tree(bench, smollm_url):
    items = [
        Continuations("The sky is", (" blue", " très 漢 green")),
        Continuations("Count: one, two, ", ("three", "seventeen")),
        Continuations((504, 6376, 314), ((4461,), (2654, 30))),
    ]
    own, echoed = (
        bench.using(smollm_url, lambda backend: backend.score_texts(items), dialect=dialect)
        for dialect in (None, "generic")
    )
    for expected, found in zip(own, echoed, strict=True):
        assert found.tokens == expected.tokens
        assert found.values == pytest.approx(expected.values, abs=1e-3)


def test_a_top_k_list_gives_the_exact_probabilities(bench, smollm_url):
    exact, listed = bench.read(smollm_url), bench.read(smollm_url, dialect="webui")
    assert (exact.endpoint.logprobs, listed.endpoint.logprobs) == ("exact", "top-k")
    assert listed.masses == pytest.approx(exact.masses, abs=1e-3)
