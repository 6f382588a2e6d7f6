"""The least time a workload could take: its unavoidable matmuls, at this machine's best rate."""

import time
from collections.abc import Callable, Sequence

import torch
import transformers

from benchmarks.speed.trial import Setup
from benchmarks.speed.workloads import Workload


def workload_flops(model: str, workloads: Sequence[Workload]) -> list[tuple[int, int, float]]:
    """For each workload: its prompt tokens, the distinct ones, and their operations.

    A distinct or generated token passes the layers once. The head counts for generated and
    scored tokens; attention, norms and the one row a label needs count as free.
    """
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    with torch.device("meta"):
        config = transformers.AutoConfig.from_pretrained(model)
        network = transformers.AutoModelForCausalLM.from_config(config)
    head = 2 * network.get_output_embeddings().weight.numel()
    layers = 2 * network.base_model.num_parameters(exclude_embeddings=True)

    def encode(texts: Sequence[str]) -> list[list[int]]:
        return tokenizer(list(texts), add_special_tokens=False).input_ids if texts else []

    counts = []
    for work in workloads:
        # An ending's last token is only predicted, never run.
        endings = encode([ask.text + ending for ask in work.worded for ending in ask.endings])
        prompts = encode([*(ask.text for ask in work.labelled), *work.continued])
        prompts += [ids[:-1] for ids in endings]
        distinct = _distinct(prompts)
        contexts = [ids[:-1] for ids in encode([ask.text for ask in work.worded])]
        scored = distinct - _distinct(contexts) if work.worded else 0
        generated = len(work.continued) * work.new_tokens
        flops = (distinct + generated - len(work.continued)) * layers + (scored + generated) * head
        counts.append((sum(map(len, prompts)), distinct, float(flops)))
    return counts


def best_matmul_rate(setup: Setup) -> float:
    """Operations a second, over several shapes and, on a CPU, both of torch's matmul libraries."""
    options = {"device": setup.device, "dtype": getattr(torch, setup.dtype)}
    is_cpu = setup.device == "cpu"
    rates = []
    for rows, width in [(512, 512), (1024, 1024), (2048, 1024)] if is_cpu else [(8192, 4096)]:
        inputs, weight = (
            torch.randn(rows, width, **options),
            torch.randn(2 * width, width, **options),
        )
        seconds = _seconds(torch.nn.functional.linear, inputs, weight)
        if is_cpu and setup.dtype == "float32" and torch.backends.mkldnn.is_available():
            packed = torch.ops.mkldnn._reorder_linear_weight(weight, rows)
            linear = torch.ops.mkldnn._linear_pointwise
            seconds = min(seconds, _seconds(linear, inputs, packed, None, "none", [], ""))
        rates.append(2 * rows * weight.numel() / seconds)
    return max(rates)


def _seconds(matmul: Callable[..., torch.Tensor], *arguments: object) -> float:
    """Of one call, in the best of several bursts."""
    bursts = []
    for _ in range(4):
        start, calls = time.perf_counter(), 0
        while time.perf_counter() - start < 0.1:
            for _ in range(4):
                result = matmul(*arguments)
            result[0, 0].item()  # Waits for a GPU.
            calls += 4
        bursts.append((time.perf_counter() - start) / calls)
    return min(bursts)


def _distinct(sequences: Sequence[list[int]]) -> int:
    """The nodes of their prefix tree."""
    nodes: dict[tuple[int, int], int] = {}
    for ids in sequences:
        node = -1
        for token_id in ids:
            node = nodes.setdefault((node, token_id), len(nodes))
    return len(nodes)
