"""What DLPack leaves to each array library: its current stream, and how it makes arrays."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ptxrt._core import Buffer, Context
from ptxrt.errors import StrideError, UsageError

Shape = tuple[int, ...]

_DLPACK_CPU = 1

_contexts: dict[int | str | None, Context] = {}


def context_on(ordinal: int | None) -> Context:
    """The context of a GPU, or for None that of the device which PTXRT_DEVICE names."""
    key = os.environ.get("PTXRT_DEVICE") if ordinal is None else ordinal
    if key not in _contexts:
        _contexts[key] = Context(ordinal)
    return _contexts[key]


def _torch_stream(ordinal: int) -> int:
    return int(sys.modules["torch"].cuda.current_stream(ordinal).cuda_stream)


def _cupy_stream(ordinal: int) -> int:
    return int(sys.modules["cupy"].cuda.get_current_stream(ordinal).ptr)


class Framework:
    """NumPy, and the base of the other libraries."""

    name = "NumPy"
    is_mutable = True

    def context(self, array: Any) -> Context:
        return context_on(None)

    def is_real(self, array: Any) -> bool:
        """Whether the dtype is float32 or float64."""
        return array.dtype in (np.float32, np.float64)

    def has_streams(self, array: Any) -> bool:
        """Whether the library orders its work on this array by a current stream."""
        return False

    def allocator(self, array: Any) -> Callable[[int], Any] | None:
        """Allocates bytes in the order of the current stream, if the library has one."""
        return None

    def stream(self, array: Any) -> int | None:
        """The library's current stream, if it has one."""
        return None

    def is_capturing(self, array: Any) -> bool:
        """Whether the library is capturing its current stream in a CUDA graph."""
        return False

    def empty(self, shape: Shape, like: Any, dtype: str | None = None) -> Any:
        """An array for ptxrt to write, which result() then hands over."""
        return np.empty(shape, dtype or like.dtype)

    def copy(self, array: Any, shape: Shape) -> Any:
        """As empty(), with the values of `array`, broadcast to `shape`."""
        copy = self.empty(shape, array)
        copy[...] = array
        return copy

    def assign(self, target: Any, array: Any) -> None:
        target[...] = array

    def result(self, array: Any) -> Any:
        return array

    def to_numpy(self, array: Any) -> Any:
        return np.asarray(array)

    def dense(self, array: Any, shape: Shape) -> Any:
        """The array, broadcast to `shape` and contiguous. It is copied only if need be."""
        return np.ascontiguousarray(np.broadcast_to(array, shape))


class _Torch(Framework):
    name = "PyTorch"

    def context(self, array: Any) -> Context:
        return context_on(array.get_device() if array.is_cuda else None)

    def is_real(self, array: Any) -> bool:
        return array.dtype in (sys.modules["torch"].float32, sys.modules["torch"].float64)

    def has_streams(self, array: Any) -> bool:
        return bool(array.is_cuda)

    def allocator(self, array: Any) -> Callable[[int], Any] | None:
        torch = sys.modules["torch"]
        if not array.is_cuda:
            return None
        allocate: Callable[[int], Any] = array.new_empty(0, dtype=torch.uint8).new_empty
        return allocate

    def stream(self, array: Any) -> int | None:
        return _torch_stream(array.get_device()) if array.is_cuda else None

    def is_capturing(self, array: Any) -> bool:
        return bool(array.is_cuda and sys.modules["torch"].cuda.is_current_stream_capturing())

    def empty(self, shape: Shape, like: Any, dtype: str | None = None) -> Any:
        return like.new_empty(shape, dtype=dtype and getattr(sys.modules["torch"], dtype))

    def to_numpy(self, array: Any) -> Any:
        return array.cpu().numpy()

    def dense(self, array: Any, shape: Shape) -> Any:
        return array.expand(shape).contiguous()


class _CuPy(Framework):
    name = "CuPy"

    def context(self, array: Any) -> Context:
        return context_on(array.device.id)

    def has_streams(self, array: Any) -> bool:
        return True

    def allocator(self, array: Any) -> Callable[[int], Any] | None:
        cupy, device = sys.modules["cupy"], array.device

        def allocate(count: int) -> Any:
            with device:
                return cupy.empty(count, np.uint8)

        return allocate

    def stream(self, array: Any) -> int | None:
        return _cupy_stream(array.device.id)

    def is_capturing(self, array: Any) -> bool:
        stream = sys.modules["cupy"].cuda.get_current_stream(array.device.id)
        return bool(stream.ptr != 0 and stream.is_capturing())

    def empty(self, shape: Shape, like: Any, dtype: str | None = None) -> Any:
        with like.device:
            return sys.modules["cupy"].empty(shape, dtype or like.dtype)

    def copy(self, array: Any, shape: Shape) -> Any:
        with array.device:
            return super().copy(array, shape)

    def assign(self, target: Any, array: Any) -> None:
        with target.device:
            target[...] = array

    def to_numpy(self, array: Any) -> Any:
        return array.get()

    def dense(self, array: Any, shape: Shape) -> Any:
        cupy = sys.modules["cupy"]
        with array.device:
            return cupy.ascontiguousarray(cupy.broadcast_to(array, shape))


class _Buffers(Framework):
    name = "ptxrt"

    def context(self, array: Any) -> Context:
        context: Context = array.context
        return context

    def empty(self, shape: Shape, like: Any, dtype: str | None = None) -> Any:
        return self.context(like).empty(shape, dtype or like.dtype)

    def copy(self, array: Any, shape: Shape) -> Any:
        copy = self.context(array).empty(shape, array.dtype)
        copy.copy_from(self.dense(array, shape))
        return copy

    def assign(self, target: Any, array: Any) -> None:
        target.copy_from(array)

    def dense(self, array: Any, shape: Shape) -> Any:
        if array.size != np.prod(shape):
            raise StrideError(f"a Buffer of shape {array.shape} cannot be broadcast to {shape}")
        return array.reshape(shape)


class _Jax(_Buffers):
    """JAX's arrays are immutable, so a result is a Buffer until it is complete."""

    name = "JAX"
    is_mutable = False

    def context(self, array: Any) -> Context:
        device_type, ordinal = array.__dlpack_device__()
        return context_on(None if device_type == _DLPACK_CPU else ordinal)

    def result(self, array: Any) -> Any:
        return sys.modules["jax"].numpy.from_dlpack(array)

    def dense(self, array: Any, shape: Shape) -> Any:
        return sys.modules["jax"].numpy.broadcast_to(array, shape)


_BY_MODULE = {"numpy": Framework(), "torch": _Torch(), "cupy": _CuPy(), "jaxlib": _Jax()}
_BUFFERS = _Buffers()


def _library_of(kind: type) -> str | None:
    for base in kind.__mro__:
        if (root := base.__module__.partition(".")[0]) in _BY_MODULE:
            return root
    return None


def current_stream_getter(kind: type) -> Callable[[int], int] | None:
    """A function from a GPU's ordinal to the current stream there, if the library has one."""
    return {"torch": _torch_stream, "cupy": _cupy_stream}.get(_library_of(kind) or "")


def framework_of(function: str, *arrays: Any) -> Framework:
    """The one library that the arguments of `function` come from."""
    found = []
    for array in arrays:
        library = _library_of(type(array)) if hasattr(array, "__dlpack__") else None
        if library is None and not isinstance(array, Buffer):
            raise TypeError(
                f"{function} takes arrays of NumPy, PyTorch, CuPy, JAX or ptxrt, "
                f"but not a {type(array).__name__}"
            )
        found.append(_BY_MODULE[library] if library else _BUFFERS)
    if found[0] is not found[-1]:
        raise UsageError(
            f"{function} takes arrays of one library, but got {found[0].name} and {found[-1].name}"
        )
    return found[0]
