"""Find out on load which path gives a model's true numbers, and for which lengths."""

from collections import Counter

import torch

from quizharness_server.engine.architecture import agree, attention_windows, probe_ids, rope_switch
from quizharness_server.engine.attention import TreeStep
from quizharness_server.engine.loading import LoadedModel, LoadError
from quizharness_server.engine.tasks import Task
from quizharness_server.engine.tree import TreeRunner
from quizharness_server.jobs import Prompt, ScoreJob

TOKENS = 18


@torch.inference_mode()
def check_tree(loaded: LoadedModel) -> tuple[int, Counter[torch.device]]:
    """The longest exact sequence, and a token's cache bytes on each device. Raises if unfit."""
    model = loaded.model
    windows = attention_windows(model.config)
    if windows is None:
        raise NotImplementedError("some layers are not plain attention")
    ids = probe_ids(model.config, TOKENS)
    # The second prompt's branch starts far from its parent in the row, and spans two steps.
    prompts = [ids[:12], ids[:3] + ids[12:]]
    tasks = [Task(ScoreJob(Prompt(p), next_ids=()), None, lambda _: None) for p in prompts]
    runner = TreeRunner(loaded, TOKENS, TOKENS, TOKENS)
    for waiting in (tasks, tasks[1:]):
        plan = runner.planner.plan(waiting, 15)
        attention = TreeStep(plan, runner.pool)
        found = runner.forward(plan, attention)
    plain_ids = torch.tensor(prompts[1:], device=model.device)
    expected = model(input_ids=plain_ids, use_cache=False, logits_to_keep=1).logits[:, -1]
    if not attention.windows or not agree(found, expected, model.dtype):
        raise ArithmeticError("a small prefix tree did not match a plain pass")

    longest = rope_switch(model.config)
    if attention.windows != windows:
        # Some models apply a window through their mask alone, and some configs name one in vain.
        longest = min([longest, *filter(None, [*windows, *attention.windows])])
    token_bytes: Counter[torch.device] = Counter()
    for keys, values in runner.pool.layers:
        token_bytes[keys.device] += keys[0].nbytes + values[0].nbytes
    return longest, token_bytes


@torch.inference_mode()
def check_causal(loaded: LoadedModel) -> None:
    """Even padded batches rely on a token never seeing those after it."""
    ids = probe_ids(loaded.model.config, 12)
    pair = torch.tensor([ids[:8], ids[:4] + ids[8:]], device=loaded.model.device)
    logits = loaded.model(input_ids=pair, use_cache=False).logits[:, :4]
    if not agree(logits[0], logits[1], loaded.model.dtype):
        raise LoadError(
            f"{loaded.name} lets tokens see later ones, or gives no numbers as {loaded.dtype}; "
            "choose a decoder-only language model, or try --dtype float32."
        )
