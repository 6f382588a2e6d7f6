import pytest
import torch
from transformers import LlamaConfig, LlamaForCausalLM

from quizharness_server.engine.cpu import FusedMLP, has_onednn, tune_for_cpu


@pytest.mark.skipif(not has_onednn(), reason="Layers are replaced only on x86.")
@pytest.mark.parametrize("capability", ["AVX2", "AVX512"])
@torch.no_grad()
def test_a_tuned_mlp_equals_the_plain_one_on_each_kind_of_processor(capability, monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 80, "num_attention_heads": 2}
    config = LlamaConfig(vocab_size=16, num_hidden_layers=1, initializer_range=0.2, **sizes)
    model = LlamaForCausalLM(config)
    layer, inputs = model.model.layers[0], torch.randn(1, 9, 32)
    expected = layer.mlp(inputs)

    tune_for_cpu(model)

    assert isinstance(layer.mlp, FusedMLP)
    torch.testing.assert_close(layer.mlp(inputs), expected)
