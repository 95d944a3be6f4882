"""The Blas and Lapack handles behind matmul() and the Cholesky functions. They are never freed."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from ptxrt._core import Blas
from ptxrt._frameworks import Framework

_blas: dict[Hashable, Blas] = {}


def blas_for(framework: Framework, array: Any) -> Blas:
    """A library with streams lends each call its workspace, so one handle serves them all."""
    context = framework.context(array)
    allocator = framework.allocator(array)
    key = (context, allocator and framework)
    if key not in _blas:
        _blas[key] = Blas(context, allocator=allocator) if allocator else Blas(context)
    return _blas[key]
