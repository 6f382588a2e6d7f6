"""Tiny random models with tokenizers made on the spot, served over real loopback sockets."""

import asyncio
import copy
import json
import threading
import time
from contextlib import ExitStack, closing, contextmanager

import httpx
import pytest
import torch
import transformers
import uvicorn
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from quizharness_server.app import create_app
from quizharness_server.engine import start_engine
from quizharness_server.engine.loading import describe
from quizharness_server.jobs import EngineStats, Position, Scores, Step
from quizharness_server.limits import Limits
from quizharness_server.service import Service
from quizharness_server.serving import listen, url_of

CORPUS = ["Answer: A. Answer: B. The sky is blue, and the food is good. A B one two three"]
MARKS = ["<s>", "</s>", "<|turn|>"]
TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}"
    "{% if m.role == 'system' and not loop.first %}{{ raise_exception('system goes first') }}"
    "{% endif %}<|turn|>{{ m.role }}: {{ m.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}<|turn|>assistant:"
    "{% if enable_thinking is false %} Answer:{% endif %}{% endif %}"
)


def _wrapped(backend):
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token="<s>", eos_token="</s>", chat_template=TEMPLATE
    )


def byte_level_tokenizer():
    """Like GPT-2's: adds no BOS."""
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        special_tokens=MARKS, initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator(CORPUS, trainer)
    return _wrapped(backend)


def sentencepiece_tokenizer():
    """Like Llama 2's: a BOS, a space before the first word, and bytes for what it lacks."""
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
    backend.train_from_iterator(
        CORPUS, trainers.BpeTrainer(special_tokens=MARKS, show_progress=False)
    )
    learnt = json.loads(backend.to_str())["model"]
    vocabulary = learnt["vocab"] | {f"<0x{b:02X}>": len(learnt["vocab"]) + b for b in range(256)}
    backend.model = models.BPE(vocabulary, list(map(tuple, learnt["merges"])), byte_fallback=True)
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    backend.decoder = decoders.Sequence([*steps, decoders.Strip(" ", left=1)])
    backend.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    return _wrapped(backend)


def llama_config(tokenizer):
    return transformers.LlamaConfig(
        # Real models have a few rows that no token uses.
        vocab_size=len(tokenizer) + 3,
        hidden_size=32,
        intermediate_size=48,
        num_hidden_layers=2,
        num_attention_heads=4,
        max_position_embeddings=256,
        initializer_range=0.2,
        bos_token_id=0,
        eos_token_id=1,
    )


def tiny_llama(tokenizer):
    torch.manual_seed(0)
    model = transformers.LlamaForCausalLM(llama_config(tokenizer))
    return describe(model, tokenizer, None, "makers/tiny")


class Served(httpx.Client):
    """A client of one server, beside an untouched copy of that server's model."""

    def __init__(self, url, service, plain):
        super().__init__(base_url=url, timeout=60, trust_env=False)
        self.url, self.engine, self.plain = url, service.engine, plain
        self.tokenizer, self.processor = service.loaded.tokenizer, service.loaded.processor

    def ask(self, path, **body):
        response = self.post(path, json=body)
        assert response.status_code == 200, response.text
        return response.json()

    def refusal(self, path, status=400, **body):
        response = self.post(path, json=body)
        assert response.status_code == status, response.text
        return response.json()["error"]

    def events(self, path, **body):
        response = self.post(path, json=body | {"stream": True})
        assert response.headers["content-type"].startswith("text/event-stream"), response.text
        data = [event.removeprefix("data: ") for event in response.text.split("\n\n")[:-1]]
        return [item if item == "[DONE]" else json.loads(item) for item in data]

    def metric(self, name):
        lines = self.get("/metrics").text.splitlines()
        return next((float(line.split()[-1]) for line in lines if line.startswith(name)), 0.0)

    @torch.no_grad()
    def plain_logprobs(self, ids):
        return self.plain(input_ids=torch.tensor([ids])).logits[0].log_softmax(-1)

    def plain_total(self, context, continuation):
        logprobs = self.plain_logprobs(context + continuation)
        return sum(float(logprobs[at, i]) for at, i in enumerate(continuation, len(context) - 1))


class ScriptedEngine:
    """Writes `script`, whose exceptions it raises; waits while `running` is clear."""

    def __init__(self):
        self.script = []
        self.running = threading.Event()
        self.running.set()
        self.open_calls = 0
        self.stopped = False

    @contextmanager
    def _call(self):
        self.open_calls += 1
        try:
            yield
        finally:
            self.open_calls -= 1

    async def _pause(self):
        while not self.running.is_set():
            await asyncio.sleep(0.005)

    async def score(self, jobs, request):
        with self._call():
            await self._pause()
            [logprob] = self.script or [-1.0]
            if isinstance(logprob, Exception):
                raise logprob
            return [Scores(next_logprobs=[logprob] * len(job.next_ids)) for job in jobs]

    async def generate(self, job, request):
        with self._call():
            for count, token_id in enumerate(self.script, start=1):
                if isinstance(token_id, Exception):
                    raise token_id
                finish = "stop" if token_id == 1 else "length" if count == job.max_tokens else None
                yield Step(token_id, Position(token_id, -1.0), finish)
                await self._pause()

    def stats(self):
        return EngineStats(0, self.open_calls, 0, 0, 0, 0, 0, self.stopped)

    def close(self):
        pass


@contextmanager
def serving(loaded, engine=None, api_key=None, **limits):
    plain = copy.deepcopy(loaded.model)
    with closing(engine or start_engine(loaded, cache_bytes=1 << 22)) as engine:
        service = Service(loaded, engine, Limits(**limits))
        app = create_app(service, api_key)
        server = uvicorn.Server(
            uvicorn.Config(app, log_config=None, lifespan="off", timeout_graceful_shutdown=1)
        )
        with listen("127.0.0.1", 0, api_key) as listener:
            thread = threading.Thread(target=server.run, args=([listener],))
            with Served(url_of(listener), service, plain) as served:
                thread.start()
                try:
                    yield served
                finally:
                    server.should_exit = True
                    thread.join()


@pytest.fixture(scope="session")
def tiny_models():
    return {
        "byte_level": tiny_llama(byte_level_tokenizer()),
        "sentencepiece": tiny_llama(sentencepiece_tokenizer()),
    }


@pytest.fixture(scope="session")
def servers(tiny_models):
    with ExitStack() as stack:
        yield {
            kind: stack.enter_context(serving(copy.deepcopy(loaded)))
            for kind, loaded in tiny_models.items()
        }


@pytest.fixture(params=["byte_level", "sentencepiece"])
def either(request, servers):
    return servers[request.param]


@pytest.fixture
def server(servers):
    return servers["sentencepiece"]


@pytest.fixture
def scripted(tiny_models):
    """Call with limits or an `api_key`, for a server whose engine the test controls."""
    with ExitStack() as stack:
        yield lambda loaded=tiny_models["byte_level"], **settings: stack.enter_context(
            serving(loaded, ScriptedEngine(), **settings)
        )


@pytest.fixture(scope="session")
def tiny_folder(tiny_models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "tiny-model"
    tiny_models["sentencepiece"].model.save_pretrained(folder)
    tiny_models["sentencepiece"].tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_vision_model():
    tokenizer = sentencepiece_tokenizer()
    tiles = transformers.Idefics3ImageProcessorPil(
        size={"longest_edge": 64}, max_image_size={"longest_edge": 32}
    )
    template = (
        "{% for m in messages %}{{ m.role }}: {% for part in m.content %}"
        "{{ part.text if part.type == 'text' else '<image>' }}{% endfor %}</s>{% endfor %}"
        "{% if add_generation_prompt %}assistant:{% endif %}"
    )
    processor = transformers.Idefics3Processor(
        tiles, tokenizer, image_seq_len=4, chat_template=template
    )
    eyes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    eyes |= {"num_attention_heads": 2, "image_size": 32, "patch_size": 8}
    config = transformers.Idefics3Config(
        text_config=llama_config(tokenizer).to_dict(),
        vision_config=eyes,
        image_token_id=processor.image_token_id,
        pad_token_id=1,
    )
    torch.manual_seed(0)
    model = transformers.Idefics3ForConditionalGeneration(config)
    return describe(model, tokenizer, processor, "tiny-vision")


@pytest.fixture(scope="session")
def vision_server(tiny_vision_model):
    with serving(copy.deepcopy(tiny_vision_model)) as served:
        yield served


@pytest.fixture(scope="session")
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)

    return wait
