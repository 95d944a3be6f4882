"""matmul and the Cholesky family, with PyTorch's conventions.

Each function takes float32 or float64 arrays of NumPy, PyTorch, CuPy, JAX or ptxrt, and answers in
kind. Leading dimensions are a batch, and broadcast. Host arrays go through the device that
PTXRT_DEVICE names, or else GPU 0. PyTorch tensors get gradients.
"""

from __future__ import annotations

import math
import sys
from typing import Any, TypeVar

from ptxrt import _frameworks, _operations
from ptxrt._handles import blas_for, matmul_shortcuts
from ptxrt.errors import UsageError

ArrayT = TypeVar("ArrayT")


def _operations_for(function: str, *arrays: Any) -> Any:
    """The PyTorch operators for tensors, and otherwise the plain operations."""
    torch = sys.modules.get("torch")
    if (
        torch is not None
        and isinstance(arrays[0], torch.Tensor)
        and isinstance(arrays[-1], torch.Tensor)
    ):
        import ptxrt.torch

        return ptxrt.torch.operators_for(function, arrays)

    _frameworks.framework_of(function, *arrays)
    return _operations


def _matmul(operations: Any, a: Any, b: Any) -> Any:
    if a.ndim == b.ndim >= 2:
        return operations.matmul(a, b)
    if b.ndim == 1 and a.ndim > 0:
        product = _matmul(operations, a, b.reshape((b.shape[0], 1)))
        return product.reshape(product.shape[:-1])
    if a.ndim == 1:
        product = operations.matmul(a.reshape((1, a.shape[0])), b)
        return product.reshape((*product.shape[:-2], product.shape[-1]))
    if a.ndim > 2 and b.ndim == 2 and a.shape[-1] == b.shape[0]:
        # One tall product is faster than a batch, and so is its gradient.
        rows = a.reshape((math.prod(a.shape[:-1]), a.shape[-1]))
        return operations.matmul(rows, b).reshape((*a.shape[:-1], b.shape[1]))
    return operations.matmul(a, b)


def _product_for(out: Any, operations: Any, a: Any, b: Any) -> Any:
    product = _matmul(operations, a, b)
    if product.shape != out.shape or product.dtype != out.dtype:
        raise UsageError(
            f"matmul: out has shape {tuple(out.shape)} and dtype {out.dtype}, but the product has "
            f"{tuple(product.shape)} and {product.dtype}"
        )
    return product


def _matmul_into(out: Any, a: Any, b: Any) -> None:
    operations = _operations_for("matmul", a, b)
    if operations is not _operations and isinstance(out, sys.modules["torch"].Tensor):
        out.copy_(_product_for(out, operations, a, b))
        return
    framework = _frameworks.framework_of("matmul", a, out)
    if not framework.is_mutable:
        raise UsageError(f"matmul takes no out for arrays of {framework.name}, which are immutable")
    if blas_for(framework, a)._try_matmul(a, b, out) is None:
        framework.assign(out, _product_for(out, operations, a, b))


def matmul(a: ArrayT, b: ArrayT, *, out: ArrayT | None = None) -> ArrayT:
    """The product a @ b. It is stored in `out` if given, which must have its shape and dtype."""
    torch = sys.modules.get("torch")
    # Dynamo must not see the shortcuts, since the call that it traces may be what adds them.
    if (
        torch is not None
        and isinstance(a, torch.Tensor)
        and not torch.compiler.is_dynamo_compiling()
    ):
        shortcut = matmul_shortcuts.get(type(a))
        product: ArrayT | None = None if shortcut is None else shortcut(a, b, out)
        if product is not None:
            return product
    if out is not None:
        _matmul_into(out, a, b)
        return out
    general: ArrayT = _matmul(_operations_for("matmul", a, b), a, b)
    return general


def cholesky(a: ArrayT, *, upper: bool = False) -> ArrayT:
    """The factor L of a = L @ L.T, from a's lower triangle; with `upper`, U of a = U.T @ U.

    It waits for the result, and raises NotPositiveDefiniteError if there is none. In a CUDA graph
    of PyTorch or CuPy, such a matrix gives NaNs.
    """
    factor: ArrayT = _operations_for("cholesky", a).cholesky(a, upper)
    return factor


def cholesky_ex(a: ArrayT, *, upper: bool = False) -> tuple[ArrayT, ArrayT]:
    """As cholesky(), without waiting. Also returns each matrix's first failed pivot, or 0."""
    factor, info = _operations_for("cholesky_ex", a).cholesky_ex(a, upper)
    return factor, info


def cholesky_solve(b: ArrayT, factor: ArrayT, *, upper: bool = False) -> ArrayT:
    """The solution of A @ x = b, given A's Cholesky factor. `b` may be a vector."""
    operations = _operations_for("cholesky_solve", b, factor)
    sides: Any = b
    if sides.ndim == 1:
        x = operations.cholesky_solve(sides.reshape((sides.shape[0], 1)), factor, upper)
        solution: ArrayT = x.reshape(x.shape[:-1])
    else:
        solution = operations.cholesky_solve(b, factor, upper)
    return solution


def cholesky_inverse(factor: ArrayT, *, upper: bool = False) -> ArrayT:
    """The inverse of A, given its Cholesky factor."""
    inverse: ArrayT = _operations_for("cholesky_inverse", factor).cholesky_inverse(factor, upper)
    return inverse


def solve_triangular(
    a: ArrayT, b: ArrayT, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> ArrayT:
    """The solution of a @ x = b, or without `left` of x @ a = b. Only one triangle of a is read."""
    operations = _operations_for("solve_triangular", a, b)
    solution: ArrayT = operations.solve_triangular(a, b, upper, left, unitriangular)
    return solution
