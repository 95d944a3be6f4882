"""The exceptions of ptxrt. Each says what failed, and has the details as fields."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ptxrt._core import CompileReport, Diagnostic, LoadReport


class Error(Exception):
    """The base class. Its text is `summary`, followed by `diagnostics`."""

    kind: str = "usage"
    """Such as "compile", "launch", "fault", "out_of_memory", "no_device" or "no_compiler"."""
    summary: str
    diagnostics: Sequence[Diagnostic] = ()

    def __init__(self, message: str, **fields: Any) -> None:
        super().__init__(message)
        self.summary = message
        vars(self).update(fields)
        if self.kind == "no_compiler":
            self.add_note("NVIDIA's compilers also come with the extra ptxrt[cuda13], or [cuda12]")

    def __reduce__(self) -> tuple[Any, ...]:
        # Reports cannot be pickled, but an error must get out of a worker process.
        local = ("_native", "report", "diagnostics")
        return type(self), self.args, {k: v for k, v in vars(self).items() if k not in local}


class UsageError(Error, ValueError):
    """An invalid option or function argument."""


class StrideError(UsageError):
    """An array whose strides do not suit the call. A contiguous copy would."""


class InputError(Error):
    """A file that cannot be read, written or parsed."""

    file: str
    line: int
    """Counted from 1; 0 if unknown."""
    column: int


class NotFoundError(Error, LookupError):
    """A name that matches no kernel, variable or variant, or several."""

    candidates: list[str]
    """The names that all match or, if none does, the most similar ones."""


class LaunchError(Error):
    """A launch that the checks refused before it reached the driver."""

    kernel: str
    argument: int | None
    """The position of the wrong argument, counted from 1; None if no single one is wrong."""


class ArgumentError(LaunchError, TypeError):
    """A launch that was refused for its arguments, not for its shape."""


class CompileError(Error):
    """Code that does not compile, assemble or link."""

    report: CompileReport


class DriverError(Error):
    """A failed call of the CUDA driver, or a kernel's fault."""

    code: int
    """The CUresult."""


class LoadError(DriverError):
    """An image that the device will not load."""

    report: LoadReport


class NotPositiveDefiniteError(UsageError):
    """A matrix that has no Cholesky factor."""

    index: tuple[int, ...]
    """The first such matrix of the batch; () without a batch."""
    pivot: int
    """Its first pivot that is not positive and finite, counted from 1."""
