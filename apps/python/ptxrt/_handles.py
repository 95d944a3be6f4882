"""The Blas and Lapack handles behind matmul() and the Cholesky functions. They are never freed."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from ptxrt._core import Blas, Context, Lapack
from ptxrt._frameworks import Framework
from ptxrt.errors import UsageError


@dataclass
class _UsedLapack:
    lapack: Lapack
    calls: set[Hashable] = field(default_factory=set)
    is_in_graph: bool = False


# By the type of the first operand: a function of a, b and out that returns the product, or None.
matmul_shortcuts: dict[type, Callable[[Any, Any, Any], Any]] = {}

_blas: dict[Hashable, Blas] = {}
_lapack: dict[tuple[Context, int | None], list[_UsedLapack]] = {}


def blas_for(framework: Framework, array: Any) -> Blas:
    """A library with streams lends each call its workspace, so one handle serves them all."""
    context = framework.context(array)
    key = (context, framework if framework.has_streams(array) else None)
    if key not in _blas:
        allocator = framework.allocator(array)
        _blas[key] = Blas(context, allocator=allocator) if allocator else Blas(context)
    return _blas[key]


def lapack_for(framework: Framework, array: Any, call: Hashable) -> Lapack:
    """A handle for the current stream. `call` tells apart calls that may need other workspaces.

    A capture gets a handle that has made the same call before, and so allocates nothing. The graph
    uses that handle's workspace from then on, and the handle's stream gets a new one.
    """
    context = framework.context(array)
    call = (call, array.dtype)
    if framework.is_capturing(array):
        for (owner, _), handles in _lapack.items():
            for used in handles:
                if owner == context and call in used.calls:
                    used.is_in_graph = True
                    return used.lapack
        raise UsageError("before a CUDA graph captures this call, run it once with the same shapes")

    handles = _lapack.setdefault((context, framework.stream(array)), [])
    if not handles or handles[-1].is_in_graph:
        handles.append(_UsedLapack(Lapack(context)))
    handles[-1].calls.add(call)
    return handles[-1].lapack
