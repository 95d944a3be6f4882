"""The functions of ptxrt.linalg on matrices: each allocates its result, and calls a handle.

ptxrt.torch wraps these as operators, under the same names.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ptxrt._core import Lapack
from ptxrt._frameworks import Framework, Shape, framework_of
from ptxrt._handles import blas_for, lapack_for
from ptxrt.errors import NotPositiveDefiniteError, StrideError, UsageError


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


def _check_square(function: str, a: Any) -> None:
    if a.shape[-1] != a.shape[-2]:
        raise _refuse_shapes(function, "the matrix must be square", a)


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


def _factor(function: str, a: Any, upper: bool) -> tuple[Framework, Any, Any]:
    framework, batch = _check(function, a)
    _check_square(function, a)
    factor = framework.copy(a, tuple(a.shape))
    info = framework.empty(batch, a, "int32")
    lapack = lapack_for(framework, a, ("potrf", tuple(a.shape), upper))
    lapack.potrf(factor, upper=upper, other="zero", failed_pivots=info)
    return framework, factor, info


def cholesky_ex(a: Any, upper: bool = False) -> tuple[Any, Any]:
    framework, factor, info = _factor("cholesky_ex", a, upper)
    return framework.result(factor), framework.result(info)


def cholesky(a: Any, upper: bool = False) -> Any:
    framework, factor, info = _factor("cholesky", a, upper)
    if framework.is_capturing(a):
        # A graph cannot raise, so a matrix that fails gives NaNs.
        factor *= ((info == 0) / (info == 0))[..., None, None]
        return factor
    pivots = framework.to_numpy(info)
    if pivots.any():
        index = tuple(int(i) for i in np.argwhere(pivots)[0])
        which = f"matrix {index} of the batch" if index else "the matrix"
        raise NotPositiveDefiniteError(
            f"cholesky: {which} is not positive definite: pivot {pivots[index]} failed",
            index=index,
            pivot=int(pivots[index]),
        )
    return framework.result(factor)


def cholesky_inverse(factor: Any, upper: bool = False) -> Any:
    framework, _ = _check("cholesky_inverse", factor)
    _check_square("cholesky_inverse", factor)
    inverse = framework.copy(factor, tuple(factor.shape))
    lapack = lapack_for(framework, factor, ("potri", tuple(factor.shape), upper))
    lapack.potri(inverse, upper=upper, other="mirror")
    return framework.result(inverse)


def _solve(function: str, a: Any, b: Any, method: Callable[..., None], **options: bool) -> Any:
    framework, batch = _check(function, a, b)
    _check_square(function, a)
    if a.shape[-1] != b.shape[-2 if options.get("left", True) else -1]:
        raise _refuse_shapes(function, "the matrix and b must be of the same order", a, b)
    x = framework.copy(b, (*batch, *b.shape[-2:]))
    call = (function, tuple(a.shape), tuple(x.shape), *options.values())
    lapack = lapack_for(framework, a, call)
    try:
        method(lapack, a, x, **options)
    except StrideError:
        method(lapack, _dense(framework, a, batch), x, **options)
    return framework.result(x)


def cholesky_solve(b: Any, factor: Any, upper: bool = False) -> Any:
    return _solve("cholesky_solve", factor, b, Lapack.potrs, upper=upper)


def solve_triangular(
    a: Any, b: Any, upper: bool, left: bool = True, unitriangular: bool = False
) -> Any:
    return _solve(
        "solve_triangular", a, b, Lapack.trsm, upper=upper, left=left, unit_diagonal=unitriangular
    )
