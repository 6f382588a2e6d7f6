"""The fast path: one flat forward pass a step, for prompts and generations alike."""

import inspect
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from quizharness_server.engine.attention import TREE_ATTENTION, KeyValuePool, TreeStep
from quizharness_server.engine.loading import LoadedModel
from quizharness_server.engine.planner import Plan, Planner
from quizharness_server.engine.readout import read_out
from quizharness_server.engine.tasks import StepError, Task


class TreeRunner:
    def __init__(self, loaded: LoadedModel, capacity: int, max_reads: int, longest: int) -> None:
        """`longest` is the longest sequence for which the tree is known to be exact."""
        self.computed_tokens = 0
        self.planner = Planner(capacity, max_reads)
        self.pool = KeyValuePool(capacity)
        self._model = loaded.model
        self._config = loaded.model.config.get_text_config(decoder=True)
        self._last_mlp = _find_last_mlp(loaded.model)
        self._eos_ids = loaded.eos_token_ids
        self._longest = min(capacity, longest)

    def accepts(self, task: Task) -> bool:
        return task.job.prompt.vision is None and task.final_length <= self._longest

    def cache_use(self) -> tuple[int, int]:
        return len(self.planner.cache), self.pool.capacity

    @torch.inference_mode()
    def step(self, tasks: Iterable[Task], budget: int) -> Sequence[Task]:
        plan = self.planner.plan(tasks, budget)
        if not plan.rows:
            return ()
        try:
            read_out(self.forward(plan, TreeStep(plan, self.pool)), plan.reads, self._eos_ids)
        except Exception as error:
            self.planner.forget()
            # CPU and MPS allocators raise a plain RuntimeError.
            lacks_memory = isinstance(error, MemoryError) or "memory" in str(error).lower()
            divisible = len(plan.tasks) > 1 or (lacks_memory and len(plan.rows) > 1)
            raise StepError(plan.tasks, len(plan.rows), divisible) from error
        self.computed_tokens += len(plan.rows)
        return plan.tasks

    def forward(self, plan: Plan, attention: TreeStep) -> torch.Tensor:
        """Logits of the plan's read rows."""
        device = self._model.device
        # A list indexes on whichever GPU holds the last layer. Some heads cannot take an empty one.
        read_rows = list(plan.read_rows) or [0]
        with self._tree_attention(), self._skip_unread(read_rows, len(plan.rows)):
            logits: torch.Tensor = self._model(
                input_ids=torch.tensor([plan.token_ids], device=device),
                position_ids=torch.tensor([plan.positions], device=device),
                use_cache=False,
                logits_to_keep=read_rows,
                tree_step=attention,
            ).logits[0]
        return logits

    @contextmanager
    def _tree_attention(self) -> Iterator[None]:
        """Only for one call: padded batches and vision towers keep the stock attention."""
        stock = self._config._attn_implementation
        self._config._attn_implementation = TREE_ATTENTION
        try:
            yield
        finally:
            self._config._attn_implementation = stock

    @contextmanager
    def _skip_unread(self, read_rows: list[int], rows: int) -> Iterator[None]:
        """The last layer's MLP feeds only the head, so it runs only on the rows that are read."""
        if self._last_mlp is None or 2 * len(read_rows) > rows:
            yield
            return

        def narrow(_: Any, inputs: tuple[torch.Tensor, ...]) -> torch.Tensor:
            return inputs[0][:, read_rows]

        def widen(_: Any, __: Any, output: torch.Tensor) -> torch.Tensor:
            full = output.new_zeros(1, rows, output.shape[-1])
            full[:, read_rows] = output
            return full

        with (
            self._last_mlp.register_forward_pre_hook(narrow),
            self._last_mlp.register_forward_hook(widen),
        ):
            yield


def _find_last_mlp(model: Any) -> torch.nn.Module | None:
    """Only a plain MLP, which takes and gives one tensor; mixtures of experts vary."""
    decoder = model.get_decoder()
    layers = getattr(decoder, "layers", None) or getattr(decoder, "h", None) or [None]
    mlp = getattr(layers[-1], "mlp", None)
    if mlp is None or not type(mlp).__name__.endswith("MLP") or hasattr(mlp, "experts"):
        return None
    return mlp if len(inspect.signature(mlp.forward).parameters) == 1 else None
