"""The short way for calls on tensors in PyTorch's plain eager mode."""

from __future__ import annotations

import torch
from torch import Tensor

from ptxrt import _operations
from ptxrt._core import _EagerTorch
from ptxrt._frameworks import framework_of
from ptxrt._handles import blas_for, matmul_shortcuts

_native = _EagerTorch(lambda tensor: blas_for(framework_of("matmul", tensor), tensor))
matmul_shortcuts.update(dict.fromkeys((Tensor, torch.nn.Parameter), _native.matmul))


def can_skip_dispatcher(tensors: tuple[Tensor, ...]) -> bool:
    """Whether no tracer, mode, transform, profiler or gradient needs to see a call."""
    # Dynamo comes first, since it cannot trace the rest.
    if torch.compiler.is_dynamo_compiling() or not _native.is_unobserved():
        return False
    for tensor in tensors:
        if (
            not _native.is_plain(tensor)
            or not (tensor.is_cuda or tensor.is_cpu)
            or tensor.layout is not torch.strided
            or tensor.is_nested
        ):
            return False
    return True


def matmul(a: Tensor, b: Tensor) -> Tensor:
    """As _operations.matmul, which makes dense copies, broadcasts and words the errors."""
    product = _native.multiply(a, b, None)
    return _operations.matmul(a, b) if product is None else product
