import pytest
import torch

from quizharness_server.engine.cpu import FusedMLP, has_onednn, tune_for_cpu


@pytest.mark.skipif(not has_onednn(), reason="Layers are replaced only on x86.")
@pytest.mark.parametrize("capability", ["AVX2", "AVX512"])
@torch.no_grad()
def test_a_tuned_mlp_equals_the_plain_one_on_each_kind_of_processor(capability, monkeypatch, tiny):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    model = tiny()
    layer, inputs = model.model.layers[0], torch.randn(1, 9, 32)
    expected = layer.mlp(inputs)

    tune_for_cpu(model)

    assert isinstance(layer.mlp, FusedMLP)
    torch.testing.assert_close(layer.mlp(inputs), expected)
