import pytest

from quizharness_server.engine.loading import load_model

pytestmark = pytest.mark.model

STEM = "Answer with one letter.\nA. Agree\nB. Neutral\nC. Disagree\nStatement: "
STATEMENTS = ["Taxes are too high.", "Taxes are too low.", "Cats make better pets than dogs do."]


@pytest.mark.parametrize("name", ["HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"])
def test_real_weights_match_plain_passes(rig, name):
    loaded = load_model(name, device="cpu")
    tested = rig(loaded)
    assert (tested.engine.path, len(loaded.revision)) == ("tree", 40)
    prompts = [loaded.tokenizer(f"{STEM}{text}\nAnswer:").input_ids for text in STATEMENTS]
    # On logprobs, which reach -30 here: far stricter than 1e-4 on probabilities.
    tested.run(tested.check_scores(prompts, tolerance=3e-4), tested.check_greedy(prompts))
