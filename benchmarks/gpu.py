"""The speed benchmark on a GPU, with a Llama of random weights, so that none need downloading."""

import tempfile
from typing import Annotated, Literal

import torch
import transformers
import typer

from benchmarks.speed.command import compare

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
FIELDS = ("hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads")
SHAPES = {"1B": (2048, 8192, 16, 32), "3B": (3072, 8192, 28, 24), "8B": (4096, 14336, 35, 32)}


def save_random_model(folder: str, shape: tuple[int, ...], device: str) -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(TOKENIZER)
    sizes = dict(zip(FIELDS, shape, strict=True))
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer), num_key_value_heads=8, max_position_embeddings=8192, **sizes
    )
    with torch.device(device):
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def main(
    size: Literal["1B", "3B", "8B"] = "1B",
    quiz: Annotated[str, typer.Option(help="For workloads A and C.")] = "personality",
    keyed: Annotated[str, typer.Option(help="For workload B.")] = "knowledge",
) -> None:
    if not torch.cuda.is_available():
        print("Skipped: there is no CUDA GPU.")
        return
    with tempfile.TemporaryDirectory() as folder:
        save_random_model(folder, SHAPES[size], "cuda")
        torch.cuda.empty_cache()
        compare(model=folder, quiz=quiz, keyed=keyed, only="A,B,C", device="cuda:0")


if __name__ == "__main__":
    typer.run(main)
