"""Importing this registers the operators torch.ops.ptxrt.*, with their shapes and gradients.

ptxrt.matmul and the Cholesky functions do so at their first call with tensors. Each gradient is
made of the same operators, so it can be differentiated again.
"""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual

from ptxrt import _eager, _operations
from ptxrt.errors import UsageError

_library = torch.library.Library("ptxrt", "DEF")
_ops = torch.ops.ptxrt
_implementations = SimpleNamespace(**(vars(_operations) | {"matmul": _eager.matmul}))


def operators_for(function: str, tensors: tuple[Tensor, ...]) -> Any:
    """torch.ops.ptxrt, or their implementations if the dispatcher would only call those.

    Refuses a forward-mode tangent, which PyTorch would turn into zeros.
    """
    if _eager.can_skip_dispatcher(tensors):
        return _implementations
    for tensor in tensors:
        if unpack_dual(tensor).tangent is not None:
            raise UsageError(f"{function} has no forward-mode gradient; use reverse mode")
    return _ops


def _batched(like: Tensor, other: Tensor, rows: int, columns: int) -> Tensor:
    batch = torch.broadcast_shapes(like.shape[:-2], other.shape[:-2])
    return like.new_empty((*batch, rows, columns))


def _triangle(matrix: Tensor, upper: bool, strict: bool = False) -> Tensor:
    return matrix.triu(int(strict)) if upper else matrix.tril(-int(strict))


def _matmul_backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    a, b = ctx.saved_tensors
    needs_a, needs_b = ctx.needs_input_grad
    return (
        _ops.matmul(grad, b.mT).sum_to_size(a.shape) if needs_a else None,
        _ops.matmul(a.mT, grad).sum_to_size(b.shape) if needs_b else None,
    )


def _cholesky_backward(ctx: Any, grad: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
    """The symmetric gradient, as PyTorch's: L⁻ᵀ Φ L⁻¹, where Φ mirrors half of tril(Lᵀ grad)."""
    (factor,), (upper,) = ctx.saved_tensors, ctx.flags
    lower, grad = (factor.mT, grad.mT) if upper else (factor, grad)
    half = _ops.matmul(lower.mT, grad).tril() / 2
    left = _ops.solve_triangular(lower.mT, half + half.tril(-1).mT, True)
    return _ops.solve_triangular(lower, left, False, False), None


def _factor_gradient(matrix_grad: Tensor, factor: Tensor, upper: bool) -> Tensor:
    """From the gradient of A, that of its factor."""
    both, own = matrix_grad + matrix_grad.mT, _triangle(factor, upper)
    grad = _ops.matmul(own, both) if upper else _ops.matmul(both, own)
    return _triangle(grad, upper).sum_to_size(factor.shape)


def _cholesky_solve_backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    (factor, x), (upper,) = ctx.saved_tensors, ctx.flags
    b_grad, factor_grad = _ops.cholesky_solve(grad, factor, upper), None
    if ctx.needs_input_grad[1]:
        factor_grad = _factor_gradient(-_ops.matmul(b_grad, x.mT), factor, upper)
    return b_grad.sum_to_size(ctx.shapes[0]), factor_grad, None


def _cholesky_inverse_backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    (factor, inverse), (upper,) = ctx.saved_tensors, ctx.flags
    matrix_grad = -_ops.matmul(_ops.matmul(inverse, grad), inverse)
    return _factor_gradient(matrix_grad, factor, upper), None


def _solve_triangular_backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    (a, x), (upper, left, unit) = ctx.saved_tensors, ctx.flags
    b_grad, a_grad = _ops.solve_triangular(a.mT, grad, not upper, left, unit), None
    if ctx.needs_input_grad[0]:
        full = _ops.matmul(b_grad, x.mT) if left else _ops.matmul(x.mT, b_grad)
        a_grad = _triangle(-full, upper, unit).sum_to_size(a.shape)
    return a_grad, b_grad.sum_to_size(ctx.shapes[1]), None, None, None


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
        _library.impl(name, getattr(_implementations, name), device)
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
_register(
    "cholesky(Tensor a, bool upper=False) -> Tensor",
    lambda a, *_: a.new_empty(a.shape),
    lambda _, factor: (factor,),
    _cholesky_backward,
)
_register(
    "cholesky_ex(Tensor a, bool upper=False) -> (Tensor, Tensor)",
    lambda a, *_: (a.new_empty(a.shape), a.new_empty(a.shape[:-2], dtype=torch.int32)),
    lambda _, outputs: (outputs[0],),
    _cholesky_backward,
)
_register(
    "cholesky_solve(Tensor b, Tensor factor, bool upper=False) -> Tensor",
    lambda b, factor, *_: _batched(b, factor, *b.shape[-2:]),
    lambda inputs, x: (inputs[1], x),
    _cholesky_solve_backward,
)
_register(
    "cholesky_inverse(Tensor factor, bool upper=False) -> Tensor",
    lambda factor, *_: factor.new_empty(factor.shape),
    lambda inputs, inverse: (inputs[0], inverse),
    _cholesky_inverse_backward,
)
_register(
    "solve_triangular(Tensor a, Tensor b, bool upper, bool left=True, bool unitriangular=False)"
    " -> Tensor",
    lambda a, b, *_: _batched(b, a, *b.shape[-2:]),
    lambda inputs, x: (inputs[0], x),
    _solve_triangular_backward,
)
