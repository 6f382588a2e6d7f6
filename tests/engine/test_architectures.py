"""Every kind of model gives plain transformers' numbers, whichever path it takes."""

import pytest

from quizharness_server.engine import probe
from quizharness_server.engine.loading import LoadError

MIXED = {"sliding_window": 5, "layer_types": ["sliding_attention", "full_attention"]}
EXPERTS = {"num_local_experts": 4, "num_experts_per_tok": 2}
NO_GROUPS = {"head_dim": None, "num_key_value_heads": None}
LONG_ROPE = {
    "original_max_position_embeddings": 16,
    "rope_parameters": {
        "rope_type": "longrope",
        "rope_theta": 10000.0,
        "short_factor": [1.0] * 4,
        "long_factor": [4.0] * 4,
        "original_max_position_embeddings": 16,
    },
}
LATENT = {
    "num_key_value_heads": 4,
    "head_dim": None,
    "kv_lora_rank": 8,
    "q_lora_rank": 8,
    "qk_rope_head_dim": 4,
    "qk_nope_head_dim": 8,
    "v_head_dim": 6,
    "first_k_dense_replace": 2,
}
DELTA_RULE = {
    "layer_types": ["linear_attention", "full_attention"],
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 8,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 2,
}
ARCHITECTURES = {
    "grouped queries": ("tree", "llama", {}),
    "learned positions": ("tree", "gpt2", NO_GROUPS),
    "parallel residual": ("tree", "gpt_neox", NO_GROUPS),
    "sliding window": ("tree", "mistral", {"sliding_window": 5}),
    "window in the mask alone": ("tree", "phimoe", EXPERTS | {"sliding_window": 12}),
    "mixed windows": ("tree", "gemma3_text", MIXED),
    "biases": ("tree", "qwen2", MIXED | {"use_sliding_window": True}),
    "query norm": ("tree", "qwen3", {}),
    "softcap": ("tree", "gemma2", MIXED | {"attn_logit_softcapping": 0.5}),
    "sinks": ("tree", "gpt_oss", MIXED | EXPERTS),
    "experts": ("tree", "mixtral", EXPERTS),
    "scaled logits": ("tree", "granite", {"logits_scaling": 4.0, "attention_multiplier": 0.2}),
    "latent attention": ("tree", "deepseek_v3", LATENT),
    "long rope": ("tree", "phi3", LONG_ROPE),
    "alibi in bloom": ("padded", "bloom", NO_GROUPS),
    "alibi in falcon": ("padded", "falcon", NO_GROUPS | {"alibi": True}),
    "alibi in mpt": ("padded", "mpt", NO_GROUPS),
    "own attention code": ("padded", "xglm", NO_GROUPS | {"ffn_dim": 48}),
    "cache of its own": ("padded", "rwkv", NO_GROUPS | {"max_position_embeddings": None}),
    "convolution hybrid": ("padded", "lfm2", {"layer_types": ["conv", "full_attention"]}),
    "delta-rule hybrid": ("padded", "qwen3_5_text", DELTA_RULE),
    "state space": ("padded", "mamba", {"state_size": 4}),
    "chunks": (
        "padded",
        "llama4_text",
        EXPERTS | {"attention_chunk_size": 6, "intermediate_size_mlp": 48},
    ),
}


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_scores_and_greedy_text_match_plain_passes(rig, tiny, kind):
    path, model_type, settings = ARCHITECTURES[kind]
    tested = rig(tiny(model_type, **settings))
    assert tested.engine.path == path
    tested.run(tested.check_scores(tested.prompts()))
    # Again with a warm cache, and with generations in the same steps.
    tested.run(tested.check_scores(tested.prompts()[::-1]), tested.check_greedy(tested.prompts(1)))


def test_generation_across_the_long_rope_limit(rig, tiny):
    tested = rig(tiny("phi3", **LONG_ROPE))
    tested.run(tested.check_greedy([list(range(3, 3 + n)) for n in (4, 13, 16, 17)], longest=9))


def test_a_window_that_the_model_ignores_is_not_applied(rig, tiny):
    tested = rig(tiny("llama", sliding_window=12))
    tested.run(tested.check_scores(tested.prompts()))


def test_a_model_that_looks_ahead_is_refused(rig, tiny):
    with pytest.raises(LoadError, match="see later ones"):
        rig(tiny("llama", is_causal=False))


def test_a_long_prompt_through_a_short_window(rig, tiny):
    tested = rig(tiny("mistral", sliding_window=40))
    prompts = tested.prompts(count=5, longest=400)
    tested.run(tested.check_scores(prompts))
    assert tested.engine.stats().cached_tokens >= max(map(len, prompts)) > 200


def test_the_check_on_load_catches_a_hybrid_that_its_config_hides(rig, tiny, monkeypatch):
    monkeypatch.setattr(probe, "attention_windows", lambda _: [None, None])
    tested = rig(tiny("lfm2", layer_types=["conv", "full_attention"]))
    assert tested.engine.path == "padded"
