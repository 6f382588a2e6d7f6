"""Choose a model's path, size its cache and batches from the memory at hand, and start it."""

import logging
from collections import Counter

import psutil
import torch

from quizharness_server.engine.cpu import release_worker_threads, tune_for_cpu
from quizharness_server.engine.head import widen_logits
from quizharness_server.engine.loading import LoadedModel
from quizharness_server.engine.loop import Lane, ThreadedEngine
from quizharness_server.engine.padded import PaddedRunner
from quizharness_server.engine.probe import check_causal, check_tree
from quizharness_server.engine.tree import TreeRunner

logger = logging.getLogger(__name__)

MIB = 2**20
# With torch itself and one step's activations, this stays under the weights plus 1.5 GB.
HOST_CACHE_BYTES = 560 * MIB
HOST_LOGITS_BYTES = 40 * MIB
HOST_STEP_TOKENS = 1024
MAX_CACHE_TOKENS = 2**20
# Padded generations may hold as many tokens as this many steps.
PADDED_CACHE_STEPS = 8


def start_engine(loaded: LoadedModel, *, cache_bytes: int | None = None) -> ThreadedEngine:
    """The model stays usable as a plain one, but only while the engine is idle."""
    widen_logits(loaded.model)
    host_bytes = HOST_CACHE_BYTES - tune_for_cpu(loaded.model)
    budget, max_reads = _step_limits(loaded)
    try:
        longest, token_bytes = check_tree(loaded)
    except Exception as reason:  # Model code can fail in any way under attention it does not know.
        logger.info("Using padded batches, because %s.", reason)
        check_causal(loaded)
        tree = None
    else:
        capacity = _cache_tokens(token_bytes, cache_bytes, host_bytes)
        tree = TreeRunner(loaded, capacity, max_reads, longest)
    padded = Lane(PaddedRunner(loaded, max_reads, PADDED_CACHE_STEPS * budget), budget)
    release_worker_threads()
    if tree is None:
        return ThreadedEngine("padded", [padded], lambda: (0, 0))
    return ThreadedEngine("tree", [Lane(tree, budget), padded], tree.cache_use)


def _cache_tokens(
    token_bytes: Counter[torch.device], wanted_bytes: int | None, host_bytes: int
) -> int:
    def room(device: torch.device) -> int:
        if device.type == "cuda":
            return _free_gpu_bytes(device) // 2
        return min(host_bytes, int(psutil.virtual_memory().available) // 2)

    if wanted_bytes is not None:
        return wanted_bytes // token_bytes.total()
    return min(MAX_CACHE_TOKENS, *(room(device) // size for device, size in token_bytes.items()))


def _step_limits(loaded: LoadedModel) -> tuple[int, int]:
    """The most tokens in a step, and the most of them that may reach the output head."""
    budget, logits_bytes = HOST_STEP_TOKENS, HOST_LOGITS_BYTES
    gpus = {weight.device for weight in loaded.model.parameters() if weight.is_cuda}
    if gpus:
        free = min(map(_free_gpu_bytes, gpus))
        # A token's live activations are about 32 hidden states; running out only halves a step.
        token_bytes = 32 * loaded.model.get_input_embeddings().weight[0].nbytes
        budget = min(max(free // 8 // token_bytes, 256), 16_384)
        logits_bytes = free // 16
    return budget, min(max(logits_bytes // (4 * loaded.vocab_size), 16), budget)


def _free_gpu_bytes(device: torch.device) -> int:
    torch.cuda.empty_cache()
    return torch.cuda.mem_get_info(device)[0]
