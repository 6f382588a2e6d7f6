"""Prompts with images against plain transformers, with the encoder's calls counted."""

import pytest
import torch
import transformers
from PIL import Image

from quizharness_server.engine.loading import load_model
from quizharness_server.jobs import GenerateJob, Prompt, ScoreJob

IMAGE, START, END = 100, 101, 102
TEXT = {
    "vocab_size": 128,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "initializer_range": 0.3,
    "bos_token_id": 1,
    "eos_token_id": 2,
}


def multimodal_rope():
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 1, 1]}
    config = transformers.Qwen2VLConfig(
        text_config=TEXT | {"rope_parameters": rope},
        vision_config={
            "depth": 1,
            "embed_dim": 16,
            "hidden_size": 32,
            "num_heads": 2,
            "patch_size": 2,
        },
        image_token_id=IMAGE,
        vision_start_token_id=START,
        vision_end_token_id=END,
    )

    def vision(ids):
        patches = ids.count(IMAGE) * 4
        return {
            "pixel_values": torch.randn(patches, 24, generator=torch.manual_seed(ids[0])),
            "image_grid_thw": torch.tensor([[1, 4, patches // 4]]),
            "mm_token_type_ids": (torch.tensor([ids]) == IMAGE).int(),
        }

    return config, vision, (4, 12)


def two_way_attention():
    tower = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    config = transformers.Gemma3Config(
        text_config=TEXT | {"head_dim": 8, "sliding_window": 6},
        vision_config=tower | {"num_attention_heads": 2, "image_size": 8, "patch_size": 2},
        mm_tokens_per_image=4,
        image_token_index=IMAGE,
        initializer_range=0.3,
    )

    def vision(ids):
        return {
            "pixel_values": torch.randn(1, 3, 8, 8, generator=torch.manual_seed(ids[0])),
            "token_type_ids": (torch.tensor([ids]) == IMAGE).long(),
        }

    return config, vision, (4, 4)


def check(tested, prompts, new_tokens):
    """Scores every prompt, generates from each, and returns the scores' likeliest tokens."""
    calls, body = [], tested.loaded.model.model
    encode = body.get_image_features
    body.get_image_features = lambda *a, **k: calls.append(1) or encode(*a, **k)
    scores, *generated = tested.run(
        tested.engine.score([ScoreJob(prompt, 1, range(50), top=1) for prompt in prompts], "r"),
        *(tested.steps(GenerateJob(p, new_tokens, top=0, ignore_eos=True)) for p in prompts),
    )
    assert len(calls) == len({prompt.images_digest for prompt in prompts})
    for prompt, found, steps in zip(prompts, scores, generated, strict=True):
        ids = torch.tensor([prompt.token_ids])
        plain = tested.plain.generate(
            input_ids=ids,
            attention_mask=torch.ones_like(ids),
            **prompt.vision,
            max_new_tokens=new_tokens,
            do_sample=False,
            eos_token_id=None,
            output_logits=True,
            return_dict_in_generate=True,
        )
        expected = torch.cat(plain.logits).log_softmax(-1)
        assert found.next_logprobs == pytest.approx(expected[0, :50].tolist(), abs=2e-4)
        assert [step.token_id for step in steps] == expected.argmax(-1).tolist()
        assert [s.position.logprob for s in steps] == pytest.approx(
            expected.amax(-1).tolist(), abs=1e-4
        )
    return [found.next_top[0][0] for found in scores]


@pytest.mark.parametrize("architecture", [multimodal_rope, two_way_attention])
def test_tiny_vision_models(rig, architecture):
    config, vision, sizes = architecture()
    torch.manual_seed(0)
    model = transformers.AutoModelForImageTextToText.from_config(config).eval()
    with torch.no_grad():
        for weight in model.parameters():
            weight.add_(torch.randn_like(weight) * 0.1)
    tested = rig(model)
    sequences = [
        [3 + image, START, *[IMAGE] * size, END, *order]
        for image, size in enumerate(sizes)
        for order in ([7, 8, 9], [9, 8, 7])
    ]
    check(tested, [Prompt(ids, vision(ids), str(ids[0])) for ids in sequences], new_tokens=6)
    # Text alone takes the tree, and is not disturbed by the images before it.
    assert tested.engine.path == "tree"
    tested.run(tested.check_scores([[4, 5, 6, 7], [4, 5, 8]]))


@pytest.mark.model
def test_smolvlm_names_the_colour(rig):
    loaded = load_model("HuggingFaceTB/SmolVLM-256M-Instruct", device="cpu")
    prompts = []
    for colour in ("red", "blue"):
        text = "<|im_start|>User:<image>What colour is this?<end_of_utterance>\nAssistant: It is"
        image = Image.new("RGB", (64, 64), colour)
        inputs = loaded.processor(
            text=text, images=[image], do_image_splitting=False, return_tensors="pt"
        )
        ids = inputs.pop("input_ids")[0].tolist()
        del inputs["attention_mask"]
        prompts.append(Prompt(ids, dict(inputs), colour))
    best = check(rig(loaded), prompts, new_tokens=2)
    assert [loaded.tokenizer.decode(token).strip().lower() for token in best] == ["red", "blue"]
