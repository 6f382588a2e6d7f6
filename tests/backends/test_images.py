import pytest

from quizharness.backends.compatible import wire_messages
from quizharness.errors import InputError
from quizharness.prompts.prompt import Message, Prompt
from quizharness.quiz.model import Image

RED, BLUE = (Image(mark, "", "image/png", data) for mark, data in ((1, b"red"), (2, b"blue")))


def test_images_stand_at_their_marks():
    prompt = Prompt((Message("user", "Is <image 2> like <image 2>?", (RED, BLUE)),))
    assert wire_messages(prompt, system_role=True)[0]["content"] == [
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,cmVk"}},
        {"type": "text", "text": "Is "},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,Ymx1ZQ=="}},
        {"type": "text", "text": " like <image 2>?"},
    ]


@pytest.mark.parametrize("fake", ["quizharness", "vllm", "llama-server", "ollama", "openai"])
def test_the_answer_follows_the_image_and_a_missing_one_fails_alone(bench, fake):
    async def work(backend):
        opening = "Answer:" if backend.endpoint.prefill else ""
        texts = [
            (f"<image {i.mark}>\nA. red\nB. blue", i)
            for i in (RED, BLUE, Image(3, problem="Gone."))
        ]
        prompts = [Prompt((Message("user", t, (i,)),), opening, None, ("A", "B")) for t, i in texts]
        return await backend.read_labels(prompts)

    def respondent(shown):
        return [9 if option.encode() in shown.images else 1 for option in shown.options]

    with bench.fake(fake, respondent) as server:
        red, blue, missing = bench.using(server.url, work, images=True)
    assert red.values[0] > red.values[1] and blue.values[1] > blue.values[0]
    assert missing.message == "Gone."


@pytest.mark.parametrize("fake", ["quizharness", "vllm", "llama-server", "ollama", "openai"])
def test_a_text_only_model_is_refused_up_front(bench, fake):
    with bench.fake(fake, vision=False) as server, pytest.raises(InputError, match="text-only"):
        bench.probe(server.url, images=True)
