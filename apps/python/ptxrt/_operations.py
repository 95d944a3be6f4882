"""The functions of ptxrt.linalg on matrices: each allocates its result, and calls a handle.

ptxrt.torch wraps these as operators, under the same names.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ptxrt._frameworks import Framework, Shape, framework_of
from ptxrt._handles import blas_for
from ptxrt.errors import StrideError, UsageError


def _refuse_shapes(function: str, problem: str, *arrays: Any) -> UsageError:
    shapes = " and ".join(str(tuple(array.shape)) for array in arrays)
    return UsageError(f"{function}: {problem}, but got {shapes}")


def _check(function: str, *arrays: Any) -> tuple[Framework, Shape]:
    """The library of one array or two, and their common batch."""
    framework = framework_of(function, *arrays)
    first, last = arrays[0], arrays[-1]
    if first.ndim < 2 or last.ndim < 2:
        raise _refuse_shapes(function, "a matrix has two dimensions or more", *arrays)
    if first.dtype != last.dtype or not framework.is_real(first):
        dtypes = " and ".join(str(array.dtype) for array in arrays)
        raise UsageError(f"{function} takes either float32 or float64, but got {dtypes}")
    batch = tuple(first.shape[:-2])
    if batch == last.shape[:-2]:
        return framework, batch
    try:
        return framework, np.broadcast_shapes(batch, last.shape[:-2])
    except ValueError:
        raise _refuse_shapes(function, "the batches must broadcast", *arrays) from None


def _dense(framework: Framework, array: Any, batch: Shape) -> Any:
    is_shared = all(size == 1 for size in array.shape[:-2])
    return framework.dense(array, tuple(array.shape) if is_shared else (*batch, *array.shape[-2:]))


def matmul(a: Any, b: Any) -> Any:
    framework, batch = _check("matmul", a, b)
    if a.shape[-1] != b.shape[-2]:
        raise _refuse_shapes("matmul", "a needs as many columns as b has rows", a, b)
    out = framework.empty((*batch, a.shape[-2], b.shape[-1]), a)
    blas = blas_for(framework, a)
    try:
        blas.matmul(a, b, out)
    except StrideError:
        blas.matmul(_dense(framework, a, batch), _dense(framework, b, batch), out)
    return framework.result(out)
