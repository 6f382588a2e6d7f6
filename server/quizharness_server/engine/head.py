"""Float32 logits from a 16-bit model.

bfloat16 rounds a logit near 20 to an eighth, which moves its probability by up to 6% and makes
letters tie. Converting afterwards cannot undo that, so the head itself must give float32.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

# Off CUDA the weight is converted as it is used, this many of its rows at a time.
CONVERTED_ROWS = 4096


def widen_logits(model: Any) -> None:
    """A quantized head, or one that is kept on disk, is left as it is."""
    head = model.get_output_embeddings()
    is_plain = type(head) is nn.Linear and type(head.weight) is nn.Parameter
    if (
        is_plain
        and head.weight.dtype in (torch.bfloat16, torch.float16)
        and not head.weight.is_meta
    ):
        head.forward = partial(_float32_linear, head)


def _float32_linear(head: nn.Linear, hidden: Tensor) -> Tensor:
    rows = hidden.flatten(0, -2).to(head.weight)
    if rows.is_cuda:
        logits = torch.mm(rows, head.weight.T, out_dtype=torch.float32)
    else:
        parts = torch.split(head.weight, CONVERTED_ROWS)
        logits = torch.cat([rows.float() @ part.float().T for part in parts], -1)
    if head.bias is not None:
        logits += head.bias
    return logits.view(*hidden.shape[:-1], -1)
