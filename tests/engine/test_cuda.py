"""The engine on a GPU. `make test-gpu` runs these; without a GPU they are skipped."""

import pytest
import torch
import transformers

from quizharness_server.engine.loading import load_model

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
ARCHITECTURES = [
    ("tree", {"model_type": "llama"}),
    ("tree", {"model_type": "mistral", "sliding_window": 5}),
    ("tree", {"model_type": "gemma2", "attn_logit_softcapping": 0.5}),
    ("padded", {"model_type": "lfm2", "layer_types": ["conv", "full_attention"]}),
]


@pytest.mark.parametrize(("path", "settings"), ARCHITECTURES)
def test_float32_matches_plain_passes(rig, tiny, path, settings):
    tested = rig(tiny(**settings).cuda(), cache_bytes=2**20)
    assert tested.engine.path == path
    tested.run(tested.check_scores(tested.prompts()), tested.check_greedy(tested.prompts(1)))


@pytest.mark.model
def test_the_default_precision_keeps_the_tree(rig):
    loaded = load_model(SMOLLM)
    assert loaded.device.startswith("cuda")
    assert loaded.dtype in ("bfloat16", "float16")
    plain = transformers.AutoModelForCausalLM.from_pretrained(SMOLLM, dtype=torch.float32)
    tested = rig(loaded, plain=plain)
    assert tested.engine.path == "tree"
    tested.run(tested.check_scores(tested.prompts(), tolerance=1.0))


def test_a_real_shortage_of_memory_halves_the_step(rig, tiny):
    tested = rig(tiny(intermediate_size=2**15).cuda(), cache_bytes=2**22)
    prompts = [[3 + index] * 120 for index in range(60)]
    tested.run(tested.check_scores(prompts[:1]))
    torch.cuda.empty_cache()
    # One step of all 7,200 tokens needs about 3 GB.
    allowed = torch.cuda.memory_reserved() + 2**29
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        failures = torch.cuda.memory_stats()["num_ooms"]
        tested.run(tested.check_scores(prompts, tolerance=1e-3))
        assert torch.cuda.memory_stats()["num_ooms"] > failures
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_layers_on_two_gpus(rig, tiny):
    from accelerate import dispatch_model

    first = dict.fromkeys(["model.embed_tokens", "model.rotary_emb", "model.layers.0"], 0)
    second = dict.fromkeys(["model.layers.1", "model.norm", "lm_head"], 1)
    tested = rig(dispatch_model(tiny(), first | second), plain=tiny(), cache_bytes=2**20)
    assert tested.engine.path == "tree"
    tested.run(tested.check_scores(tested.prompts()), tested.check_greedy(tested.prompts(1)))
