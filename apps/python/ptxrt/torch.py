"""Importing this registers the operators torch.ops.ptxrt.*, with their shapes and gradients.

ptxrt.matmul and the Cholesky functions do so at their first call with tensors. Each gradient is
made of the same operators, so it can be differentiated again.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ptxrt import _operations

_library = torch.library.Library("ptxrt", "DEF")
_ops = torch.ops.ptxrt


def _batched(like: Tensor, other: Tensor, rows: int, columns: int) -> Tensor:
    batch = torch.broadcast_shapes(like.shape[:-2], other.shape[:-2])
    return like.new_empty((*batch, rows, columns))


def _matmul_backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    a, b = ctx.saved_tensors
    needs_a, needs_b = ctx.needs_input_grad
    return (
        _ops.matmul(grad, b.mT).sum_to_size(a.shape) if needs_a else None,
        _ops.matmul(a.mT, grad).sum_to_size(b.shape) if needs_b else None,
    )


def _register(
    schema: str,
    fake: Callable[..., Any],
    saved: Callable[[Any, Any], tuple[Tensor, ...]],
    backward: Callable[..., Any],
) -> None:
    """`saved` picks, from the inputs and the output, the tensors that `backward` needs."""

    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.save_for_backward(*saved(inputs, output))
        ctx.shapes = [each.shape for each in inputs if isinstance(each, Tensor)]
        ctx.flags = inputs[len(ctx.shapes) :]

    name = _library.define(schema, tags=(torch.Tag.pt2_compliant_tag,))
    for device in ("CPU", "CUDA"):
        _library.impl(name, getattr(_operations, name), device)
    torch.library.register_fake(f"ptxrt::{name}", fake, lib=_library)
    torch.library.register_autograd(
        f"ptxrt::{name}", backward, setup_context=setup_context, lib=_library
    )


_register(
    "matmul(Tensor a, Tensor b) -> Tensor",
    lambda a, b: _batched(a, b, a.shape[-2], b.shape[-1]),
    lambda inputs, _: inputs,
    _matmul_backward,
)
