"""Tokens to text and back."""

import random

import pytest
import transformers

from quizharness_server.service import model_id
from quizharness_server.text_stream import TextStream
from quizharness_server.vocabulary import Vocabulary

AWKWARD = "A  naïve 日本語 😀\n\tends , here .\ufffd"


def test_tokenizer_routes_agree_with_the_tokenizer(either):
    ids = either.tokenizer.encode(AWKWARD)
    bare = either.tokenizer.encode(AWKWARD, add_special_tokens=False)
    assert either.ask("/v1/internal/encode", text=AWKWARD) == {"tokens": ids, "length": len(ids)}
    assert either.ask("/tokenize", prompt=AWKWARD)["tokens"] == ids
    reply = either.ask("/tokenize", prompt=AWKWARD, add_special_tokens=False)
    assert (reply["tokens"], reply["count"], reply["max_model_len"]) == (bare, len(bare), 256)
    assert len(reply["pieces"]) == len(bare)
    assert "".join(reply["pieces"]).removeprefix(" ") == AWKWARD
    assert either.ask("/detokenize", tokens=bare) == {"prompt": AWKWARD}
    assert either.ask("/v1/internal/decode", tokens=bare) == {"text": AWKWARD}


def test_a_text_far_longer_than_the_context_can_be_tokenised(server):
    assert server.ask("/tokenize", prompt="one two " * 30_000)["count"] == 60_002


def test_the_model_is_described(servers):
    server = servers["sentencepiece"]
    info = server.get("/v1/internal/model/info").json()
    assert (info["model_name"], info["name"], info["lora_names"]) == ("tiny", "makers/tiny", [])
    assert (info["bos_token"], info["eos_token"], info["adds_bos"]) == ("<s>", "</s>", True)
    assert info["control_tokens"] == ["</s>", "<s>", "<|turn|>"]
    assert (info["context_length"], info["vision"], info["dtype"]) == (256, False, "float32")
    assert info["chat_template"] == server.tokenizer.chat_template
    assert servers["byte_level"].get("/tokenizer_info").json()["adds_bos"] is False


@pytest.mark.parametrize("name", ["makers/tiny", "/models/tiny/", "tiny"])
def test_the_id_has_no_slash(name):
    assert model_id(name) == "tiny"


def test_the_current_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert model_id(".") == tmp_path.name


@pytest.mark.parametrize("kind", ["byte_level", "sentencepiece"])
def test_streamed_text_is_the_whole_text_cut_at_the_first_stop(tiny_models, kind):
    loaded = tiny_models[kind]
    vocabulary = Vocabulary(loaded.tokenizer, loaded.vocab_size)
    rng = random.Random(0)

    def phrase(longest):
        return "".join(rng.choices(["o", "ne", " ", "é", "😀", "two"], k=rng.randint(1, longest)))

    for _ in range(500):
        ids = loaded.tokenizer.encode("A" + phrase(20), add_special_tokens=False)
        stops = [phrase(3) for _ in range(rng.randint(0, 3))]
        stream, streamed = TextStream(vocabulary, stops, skip_special=True), ""
        for count, token_id in enumerate(ids[1:], start=2):
            streamed += stream.add(token_id)
            whole = b"".join(vocabulary.bytes[i] for i in ids[1:count]).decode(errors="ignore")
            found = [whole.index(stop) for stop in stops if stop in whole]
            assert stream.stopped == bool(found)
            if found:
                assert streamed == whole[: min(found)]
                break
        else:
            assert "A" + streamed + stream.finish() == loaded.tokenizer.decode(ids)


@pytest.mark.model
@pytest.mark.parametrize("name", ["HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"])
def test_real_vocabularies_decode_as_their_tokenizers_do(name):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    vocabulary = Vocabulary(tokenizer, len(tokenizer))
    broken = [i for i in range(len(tokenizer)) if vocabulary.label(i).startswith("bytes:")]
    rng = random.Random(0)
    for _ in range(200):
        ids = rng.choices(range(len(tokenizer)), k=10) + rng.choices(broken, k=10)
        rng.shuffle(ids)
        expected = tokenizer.decode(ids, clean_up_tokenization_spaces=False)
        assert "".join(vocabulary.pieces(ids)) == expected
