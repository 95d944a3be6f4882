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

ArrayT = TypeVar("ArrayT")


def _operations_for(function: str, *arrays: Any) -> Any:
    """The PyTorch operators for tensors, and otherwise the plain operations."""
    torch = sys.modules.get("torch")
    if torch is not None and all(isinstance(array, torch.Tensor) for array in arrays):
        import ptxrt.torch  # noqa: F401 (it registers the operators)

        return torch.ops.ptxrt

    _frameworks.framework_of(function, *arrays)
    return _operations


def _matmul(operations: Any, a: Any, b: Any) -> Any:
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


def matmul(a: ArrayT, b: ArrayT) -> ArrayT:
    """The product a @ b."""
    product: ArrayT = _matmul(_operations_for("matmul", a, b), a, b)
    return product
