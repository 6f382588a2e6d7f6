"""Make a float32 model faster on a CPU, without changing what it computes."""

import ctypes
import os
import platform
from functools import cache, cached_property
from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import SiLUActivation
from transformers.models.llama.modeling_llama import LlamaMLP, LlamaRMSNorm
from transformers.pytorch_utils import Conv1D

# oneDNN picks a weight layout for a number of rows; this one's suits every number.
TYPICAL_ROWS = 512
KEPT_KERNELS = 64
MAX_COPIED_BYTES = 256 * 2**20
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
OMP_PAUSE_SOFT = 1
_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


class PackedLinear(nn.Module):
    """A linear layer on oneDNN, whose weight is laid out for its kernels once and for all."""

    def __init__(self, layer: nn.Linear | Conv1D) -> None:
        super().__init__()
        self._transposed = isinstance(layer, Conv1D)
        weight = (layer.weight.T if self._transposed else layer.weight).detach().contiguous()
        self.out_features, self.in_features = weight.shape
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight, TYPICAL_ROWS)
        self.bias = None if layer.bias is None else layer.bias.detach()

    @cached_property
    def weight(self) -> Tensor:
        """For the few models whose code reads a layer's weight instead of calling the layer."""
        weight: Tensor = self.packed.to_dense()
        return weight.T if self._transposed else weight

    def forward(self, inputs: Tensor, activation: str = "none") -> Tensor:
        linear = torch.ops.mkldnn._linear_pointwise.default
        outputs: Tensor = linear(inputs, self.packed, self.bias, activation, [], "")
        return outputs

    def times(self, inputs: Tensor, factor: Tensor) -> Tensor:
        linear = torch.ops.mkldnn._linear_pointwise.binary
        outputs: Tensor = linear(inputs, factor, self.packed, self.bias, "mul")
        return outputs


class FusedMLP(nn.Module):
    """Llama's MLP, with the gating, and the activation if that pays, done inside the matmuls."""

    def __init__(self, mlp: Any) -> None:
        super().__init__()
        self.gate_proj, self.up_proj, self.down_proj = mlp.gate_proj, mlp.up_proj, mlp.down_proj
        # With AVX2 alone, a matmul that also applies SiLU takes half as long again.
        self._fuses_activation = torch.backends.cpu.get_cpu_capability() == "AVX512"

    def forward(self, inputs: Tensor) -> Any:
        if self._fuses_activation:
            gate = self.gate_proj.forward(inputs, "swish")
        else:
            gate = nn.functional.silu(self.gate_proj.forward(inputs), inplace=True)
        return self.down_proj.forward(self.up_proj.times(inputs, gate))


class LeanRMSNorm(nn.Module):
    """Llama's norm, with one large temporary instead of three."""

    def __init__(self, norm: Any) -> None:
        super().__init__()
        self.weight, self.epsilon = norm.weight, torch.tensor(norm.variance_epsilon)

    def forward(self, inputs: Tensor) -> Tensor:
        length: Tensor = torch.linalg.vector_norm(inputs, dim=-1, keepdim=True)
        scale = torch.addcmul(self.epsilon, length, length, value=1 / inputs.shape[-1]).rsqrt_()
        return (inputs * scale).mul_(self.weight)


@cache
def has_onednn() -> bool:
    """On Arm, torch's default matmul is the tuned one."""
    is_built: bool = torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    return is_built and platform.machine().lower() in ("x86_64", "amd64")


def tune_for_cpu(model: Any) -> int:
    """Returns the bytes this adds: a head that is also the embedding table is packed as a copy."""
    is_plain = all(weight.is_cpu and weight.dtype == torch.float32 for weight in model.parameters())
    if not is_plain or getattr(model, "is_quantized", False) or not has_onednn():
        return 0
    # Each batch size compiles kernels of its own, and by default 600 MB of them are kept.
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, str(KEPT_KERNELS))
    table = model.get_input_embeddings().weight
    is_tied = getattr(model.get_output_embeddings(), "weight", None) is table
    is_copied = is_tied and table.nbytes <= MAX_COPIED_BYTES
    _replace_layers(model.requires_grad_(False), spared=None if is_copied else table)
    if _LIBC:
        # glibc hands large blocks back to the kernel, so each activation would fault in afresh.
        _LIBC.mallopt(M_MMAP_THRESHOLD, 32 * 2**20)
        _LIBC.mallopt(M_TRIM_THRESHOLD, 128 * 2**20)
    return int(table.nbytes) if is_copied else 0


def release_worker_threads() -> None:
    """Call before the model moves to another thread, which will start OpenMP workers of its own.

    With more workers than cores, GNU OpenMP sleeps between operators instead of spinning.
    """
    if _LIBC and hasattr(_LIBC, "omp_pause_resource_all"):
        _LIBC.omp_pause_resource_all(OMP_PAUSE_SOFT)


def _replace_layers(parent: nn.Module, spared: Tensor | None) -> None:
    # By name, so that each old weight is freed as soon as it is replaced.
    for name in [name for name, _ in parent.named_children()]:
        child: Any = getattr(parent, name)
        _replace_layers(child, spared)
        if type(child) in (nn.Linear, Conv1D) and child.weight is not spared:
            setattr(parent, name, PackedLinear(child))
        elif _computes_as(child, LlamaRMSNorm):
            setattr(parent, name, LeanRMSNorm(child))
        elif _computes_as(child, LlamaMLP) and isinstance(child.act_fn, SiLUActivation | nn.SiLU):
            layers = (child.gate_proj, child.up_proj, child.down_proj)
            if all(isinstance(layer, PackedLinear) for layer in layers):
                setattr(parent, name, FusedMLP(child))
        if _LIBC and isinstance(parent, nn.ModuleList):
            _LIBC.malloc_trim(0)  # Or the old weights and the new would both be resident.


def _computes_as(module: nn.Module, original: type[nn.Module]) -> bool:
    """transformers copies Llama's layers into many models. Only an exact copy is replaced."""
    ours, theirs = getattr(module.forward, "__code__", None), original.forward.__code__
    parts = ("co_code", "co_names", "co_consts")
    return all(getattr(ours, part, None) == getattr(theirs, part) for part in parts)
