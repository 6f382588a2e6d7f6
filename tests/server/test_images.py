import base64
import io

import pytest
import torch
from PIL import Image

from quizharness_server.images import decode_image
from quizharness_server.limits import Limits
from quizharness_server.wire.fields import ImageUrl


def data_uri(image, kind="PNG", **settings):
    file = io.BytesIO()
    image.save(file, kind, **settings)
    return f"data:image/{kind.lower()};base64,{base64.b64encode(file.getvalue()).decode()}"


def square(colour):
    return Image.new("RGB", (40, 40), colour)


def asking(*urls, text="one", detail="auto"):
    parts = [{"type": "image_url", "image_url": {"url": url, "detail": detail}} for url in urls]
    return {"messages": [{"role": "user", "content": [*parts, {"type": "text", "text": text}]}]}


def decoded(url, **limits):
    return decode_image("here", ImageUrl(url=url), Limits(**limits))


@torch.no_grad()
def plain_last_logprobs(server, colours, text):
    content = [{"type": "image", "image": square(colour)} for colour in colours]
    inputs = server.processor.apply_chat_template(
        [{"role": "user", "content": [*content, {"type": "text", "text": text}]}],
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
    )
    return server.plain(**inputs).logits[0, -1].log_softmax(-1), inputs["input_ids"].shape[1]


def test_a_mixed_batch_matches_plain_transformers(vision_server):
    cases = [(["red"], "one"), ([], "one"), (["blue"], "one"), (["red"], "two"), (["red"], "one")]
    cases += [(["red", "blue"], "one"), (["blue", "red"], "one")]
    prompts = [asking(*(data_uri(square(c)) for c in colours), text=t) for colours, t in cases]
    results = vision_server.ask("/v1/logits", prompts=prompts, top=3)["results"]
    for case, result in zip(cases, results, strict=True):
        expected, length = plain_last_logprobs(vision_server, *case)
        assert result["prompt_tokens"] == length
        values = [logprob for _, logprob in result["top"]]
        assert values == pytest.approx(expected.topk(3).values.tolist(), abs=1e-4)
    assert abs(results[0]["top"][0][1] - results[2]["top"][0][1]) > 1e-3


def test_chat_takes_images_and_gives_back_its_turn(vision_server):
    expected, _ = plain_last_logprobs(vision_server, ["red"], "one")
    body = asking(data_uri(square("red"))) | {"max_tokens": 2, "temperature": 0, "logprobs": True}
    for _ in range(6):
        [choice] = vision_server.ask("/v1/chat/completions", **body)["choices"]
        first = choice["logprobs"]["content"][0]
        assert first["logprob"] == pytest.approx(expected.max().item(), abs=1e-4)


@pytest.mark.parametrize(
    "url",
    [
        "data:image/png;base64,!!!",
        "data:image/png;base64,é",
        data_uri(Image.effect_mandelbrot((64, 64), (-2, -1, 1, 1), 20))[:400],
        data_uri(square("red"), "TIFF"),
    ],
    ids=["not base64", "not ASCII", "cut short", "other format"],
)
def test_a_bad_image_is_named(vision_server, url):
    error = vision_server.refusal("/v1/logits", prompts=["one", asking(url)])
    assert (error["param"], error["code"]) == ("prompts[1]", "invalid_image")


def test_neither_urls_nor_files_are_read(vision_server, tmp_path):
    file = tmp_path / "red.png"
    square("red").save(file)
    for url in (f"{vision_server.url}/v1/internal/health", file.as_uri(), str(file)):
        error = vision_server.refusal("/v1/chat/completions", **asking(url))
        assert "fetches no URLs" in error["message"]
    assert "/v1/internal/health" not in vision_server.get("/metrics").text


def test_an_image_mark_in_the_text_is_refused(vision_server):
    prompt = asking(data_uri(square("red")), text="<image>")
    assert vision_server.refusal("/v1/logits", prompts=[prompt])["param"] == "prompts[0]"


def test_a_text_model_refuses_images(server):
    error = server.refusal("/v1/chat/completions", **asking(data_uri(square("red"))))
    assert error["code"] == "images_not_supported"


def test_image_limits(scripted, tiny_vision_model):
    server = scripted(tiny_vision_model, max_source_pixels=40 * 40, max_images=2)
    fits, too_large = data_uri(square("red")), data_uri(Image.new("RGB", (41, 40)))
    assert server.ask("/v1/logits", prompts=[asking(fits, fits)])
    assert "at most 2" in server.refusal("/v1/logits", prompts=[asking(*[fits] * 3)])["message"]
    assert server.refusal("/v1/logits", prompts=[asking(too_large)])["code"] == "image_too_large"


def test_the_pixel_cap_limits_tiles_and_changes_the_fingerprint(scripted, tiny_vision_model):
    usual, capped = scripted(tiny_vision_model), scripted(tiny_vision_model, max_pixels=32 * 32)
    prompts = [asking(data_uri(square("red")))]
    tokens = [
        s.ask("/v1/logits", prompts=prompts)["usage"]["total_tokens"] for s in (usual, capped)
    ]
    assert tokens[1] <= tokens[0] - 4 * 4
    assert (
        len({s.get("/v1/internal/model/info").json()["fingerprint"] for s in (usual, capped)}) == 2
    )


def test_large_images_are_scaled_down_in_proportion():
    assert decoded(data_uri(Image.new("RGB", (400, 100))), max_pixels=100 * 25).size == (100, 25)
    assert decoded(data_uri(Image.new("RGB", (5000, 1))), max_pixels=1024).size == (1024, 1)


def test_images_are_seen_as_a_viewer_shows_them():
    assert decoded(data_uri(Image.new("RGBA", (2, 2)))).getpixel((0, 0)) == (255, 255, 255)
    assert decoded(data_uri(Image.new("I;16", (2, 2), 0x8000))).getpixel((0, 0)) == (128,) * 3
    turned = Image.Exif()
    turned[0x0112] = 6
    assert decoded(data_uri(Image.new("RGB", (4, 2)), "JPEG", exif=turned)).size == (2, 4)
