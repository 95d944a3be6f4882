"""The short way for calls on tensors in PyTorch's plain eager mode."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.autograd import forward_ad, profiler

from ptxrt import _operations
from ptxrt._core import Blas
from ptxrt._frameworks import framework_of
from ptxrt._handles import blas_for
from ptxrt.errors import UsageError

_PLAIN_TYPES = (Tensor, torch.nn.Parameter)

_blas_by_gpu: dict[int, Blas] = {}


def can_skip_dispatcher(tensors: tuple[Tensor, ...]) -> bool:
    """Whether no tracer, mode, transform, profiler or gradient needs to see a call."""
    if (
        torch.compiler.is_dynamo_compiling()  # First, since Dynamo cannot trace the rest.
        or torch._C._is_torch_function_mode_enabled()
        or torch._C._len_torch_dispatch_stack()
        or torch._C._are_functorch_transforms_active()
        or torch._C._is_tracing()
        or forward_ad._current_level >= 0
        or profiler._is_profiler_enabled
    ):
        return False
    for tensor in tensors:
        if (
            type(tensor) not in _PLAIN_TYPES
            or (tensor.requires_grad and torch.is_grad_enabled())
            or not (tensor.is_cuda or tensor.is_cpu)
            or tensor.layout is not torch.strided
            or tensor.is_nested
            or tensor.is_neg()
        ):
            return False
    return True


def _blas_of(tensor: Tensor) -> Blas:
    blas = blas_for(framework_of("matmul", tensor), tensor)
    if tensor.is_cuda:
        _blas_by_gpu[tensor.get_device()] = blas
    return blas


def matmul(a: Tensor, b: Tensor) -> Tensor:
    """As _operations.matmul. Operands of the same batch are left to the handle to check."""
    left, right = a.shape, b.shape
    if len(left) == len(right) == 2 and left[1] == right[0]:
        out = a.new_empty(left[0], right[1])
    elif len(left) == len(right) > 2 and (*left[:-2], left[-1]) == right[:-1]:
        out = a.new_empty((*left[:-1], right[-1]))
    else:
        return _operations.matmul(a, b)
    try:
        (_blas_by_gpu.get(a.get_device()) or _blas_of(a)).matmul(a, b, out)
        return out
    except UsageError:
        del out  # The general way makes dense copies, or words the error.
    return _operations.matmul(a, b)
