import json

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, models

from quizharness_server.engine.loading import LoadError, load_model


@pytest.fixture
def folder(tmp_path, tiny):
    tiny().to(torch.bfloat16).save_pretrained(tmp_path)
    words = Tokenizer(models.WordLevel({f"w{index}": index for index in range(128)}, "w0"))
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="w9").save_pretrained(
        tmp_path
    )
    return tmp_path


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def refusal(name, **options):
    with pytest.raises(LoadError) as caught:
        load_model(str(name), **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_a_folder_loads_as_float32_on_a_cpu(folder):
    loaded = load_model(str(folder), device="cpu")
    assert (loaded.dtype, loaded.device, loaded.revision, loaded.processor) == (
        "float32",
        "cpu",
        None,
        None,
    )
    assert (loaded.context_length, loaded.vocab_size, loaded.eos_token_ids) == (512, 128, {2, 9})
    assert loaded.parameters == sum(
        w.numel() for w in load_file(folder / "model.safetensors").values()
    )
    assert load_model(str(folder), device="cpu", dtype="bfloat16").model.dtype == torch.bfloat16


def test_the_fingerprint_follows_weights_and_config(folder):
    def fingerprint():
        return load_model(str(folder), device="cpu").fingerprint

    first = fingerprint()
    (folder / "README.md").write_text("Notes")
    assert fingerprint() == first
    weights = load_file(folder / "model.safetensors")
    weights["model.norm.weight"] = weights["model.norm.weight"] + 1
    save_file({name: weight.clone() for name, weight in weights.items()}, folder / "new")
    (folder / "new").replace(folder / "model.safetensors")
    second = fingerprint()
    edit_config(folder, rms_norm_eps=0.1)
    assert len({first, second, fingerprint()}) == 3


def test_missing_weights_are_refused_rather_than_made_up(folder):
    edit_config(folder, num_hidden_layers=3)
    assert "lacks 9 weights" in refusal(folder)


def test_a_vision_model_without_its_processor_takes_text(folder, caplog):
    text = json.loads((folder / "config.json").read_text())
    tower = {
        "hidden_size": 8,
        "intermediate_size": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
    }
    config = transformers.LlavaConfig(text_config=text, vision_config=tower)
    transformers.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    loaded = load_model(str(folder), device="cpu")
    assert (loaded.processor, loaded.vocab_size) == (None, 128)
    assert "text only" in caplog.text


def test_remote_code_needs_consent(folder):
    (folder / "own.py").write_text("raise SystemExit")
    edit_config(folder, model_type="own", auto_map={"AutoConfig": "own.Config"})
    assert "--trust-remote-code" in refusal(folder)


def test_a_masked_language_model_is_refused(tmp_path):
    transformers.BertConfig(architectures=["BertForMaskedLM"]).save_pretrained(tmp_path)
    assert "decoder-only" in refusal(tmp_path)


def test_bad_names_and_files_say_what_to_do(folder):
    assert "--device" in refusal(folder, device="abacus")
    assert "--device" in refusal(folder, device="cuda:99")
    assert "--dtype" in refusal(folder, dtype="int3")
    assert "a model's folder" in refusal(folder / "absent")
    (folder / "model.safetensors").write_bytes(b"cut short")
    assert "complete transformers checkpoint" in refusal(folder)
