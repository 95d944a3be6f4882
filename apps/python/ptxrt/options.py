"""The keyword options of ptxrt's functions, for type checkers and for reading.

Each is the field of the same name in the C++ option struct. None stands for the default.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Protocol, TypeAlias, TypedDict

from numpy.typing import ArrayLike, DTypeLike

from ptxrt._core import Cache, LaunchConfig, Selection, Stream, Trial, TuneReport, TuningResults


class Array(Protocol):
    """An array of NumPy, PyTorch, CuPy, JAX or ptxrt, or any other that supports DLPack."""

    def __dlpack__(self) -> Any: ...


class _HasCudaStream(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...


StreamLike: TypeAlias = Stream | _HasCudaStream | int
"""A stream of ptxrt, PyTorch or CuPy, or a cudaStream_t."""

Dim3: TypeAlias = int | Sequence[int]
"""One to three sizes."""

Arch: TypeAlias = str | int
"""Such as "sm_90a" or 90."""

Version: TypeAlias = str | tuple[int, int]
"""Such as "12.4" or (12, 4)."""

Setting: TypeAlias = int | float | str
Variant: TypeAlias = dict[str, Any]
"""A value for each tunable parameter: an int if it is a whole number, and otherwise its text."""

Problem: TypeAlias = tuple[int, int, int]


class _DebugOptions(TypedDict, total=False):
    line_info: bool
    debug_info: bool


class JitOptions(_DebugOptions, total=False):
    """Options of the driver's JIT compiler, which apply to PTX."""

    threads_per_block: int  # Limits registers so that a block of this size can launch.
    max_threads_per_block: int  # As in __launch_bounds__.
    min_blocks_per_sm: int  # Needs max_threads_per_block.
    max_registers: int
    optimization_level: int  # 0 to 4.
    target: Arch
    load_cache: Literal["l1_and_l2", "l2_only", "none"]
    force_compile: bool  # Passes over the driver's own cache.


class _TargetOptions(TypedDict, total=False):
    arch: Arch
    cache: Cache


class SourceOptions(_DebugOptions, _TargetOptions, total=False):
    """Options of the compiler of CUDA C++."""

    defines: Mapping[str, Setting]
    include_dirs: Sequence[str | PathLike[str]]
    names: Sequence[str]  # The templates to instantiate, such as "scale<float, 4>".
    relocatable: bool  # For link().
    flags: Sequence[str]  # Such as "--use_fast_math".
    extern_c_types: bool  # On by default: a second compile finds extern "C" kernels' pointer types.
    compiler: Literal["nvrtc", "nvcc", "auto"]
    nvcc_flags: Sequence[str]


class LoadOptions(JitOptions, SourceOptions, total=False):
    """Context.load(). An Image takes only the JIT options."""


class CompileOptions(SourceOptions, total=False):
    """compile()."""

    output: Literal["ptx", "cubin", "lto_ir"]


class AssembleOptions(_TargetOptions, total=False):
    """assemble()."""

    jit: JitOptions


class LinkOptions(AssembleOptions, total=False):
    """link()."""

    name: str
    flags: Sequence[str]  # For nvJitLink.


class _AnalysisOptions(AssembleOptions, total=False):
    compile: SourceOptions
    driver: Version
    kernels: str  # A name, or a pattern with wildcards.
    dynamic_shared_bytes: int


class InspectOptions(_AnalysisOptions, total=False):
    """inspect()."""

    signatures_only: bool  # Skips assembling.
    spills: Literal["none", "with_line_info", "all"]  # Whose spills nvdisasm traces.
    listings: bool  # Fills in each kernel's `ptx` and `sass`.
    every_image: bool


class CheckOptions(_AnalysisOptions, total=False):
    """check()."""

    max_registers: int
    no_spills: bool
    max_stack_bytes: int
    max_shared_bytes: int
    min_occupancy: float  # From 0 to 1, at threads_per_block.
    threads_per_block: int


class EmulatorOptions(TypedDict, total=False):
    """Device.emulator()."""

    arch: Arch
    driver: Version
    sanitize: bool  # Stops a kernel at a race, an undefined value or a missing wait.
    keep_going: bool  # Sanitizes without stopping; see sanitizer_findings().
    instruction_budget: int  # For each block; 0 for no limit.
    threads: int
    sm_count: int
    instance: int  # Sets apart devices whose other options are equal.


class FamilyOptions(TypedDict, total=False):
    """KernelFamily(). `shape` is required. The callbacks may be called from any thread."""

    parameters: Mapping[str, Iterable[Setting]]
    shape: Callable[[Variant, Problem], LaunchConfig | tuple[Dim3, Dim3]]
    conditions: Sequence[str]  # Such as "32 <= X * Y <= 1024".
    constraint: Callable[[Variant], bool]
    cost: Callable[[Variant, Problem], float]  # An estimated time, in any unit.
    compile: SourceOptions
    jit: Callable[[Variant], JitOptions]
    name: str  # In tuning results; by default the kernel's.
    tuning: TuningResults
    tuning_reach: float
    use_stale_tuning: bool


class SearchOptions(TypedDict, total=False):
    """What every tune() takes."""

    budget_seconds: float
    strategy: Literal["auto", "exhaustive", "random", "bayesian"]
    max_trials: int
    seed: int
    repeats: int
    threads: int
    flush_l2: bool
    progress: Callable[[Trial, int, int], object]  # After each trial, with done and total.
    stop: Callable[[], bool]
    checkpoint: Callable[[TuneReport], object]  # Every few seconds.


class TuneOptions(SearchOptions, total=False):
    """KernelFamily.tune(). An array may come in a pair with its expected values."""

    outputs: Sequence[Array | tuple[Array, ArrayLike]]  # Zeroed before each run, and checked.
    in_outs: Sequence[Array | tuple[Array, ArrayLike]]  # Restored before each run, and checked.
    scratch: Sequence[Array]  # Restored before each run.
    variables: Mapping[str, ArrayLike]  # Values of __constant__ or __device__ variables.
    keys: Mapping[str, Setting]  # What describes the problem beyond its sizes.
    reference: Mapping[str, Setting]  # The variant whose output is taken as correct.
    tolerance: float  # Relative, for float32 and float64. Other dtypes must match exactly.
    verify: Callable[[Selection], str | None]  # Returns what is wrong with the results.
    resume: str


class BlasOptions(TypedDict, total=False):
    """Blas()."""

    kernel: Literal["auto", "split", "int8", "mma", "fma", "tiled", "naive"]
    tile: int
    variant: Mapping[str, Setting]
    jit: JitOptions
    tuning: TuningResults
    max_workspace_bytes: int
    allocator: Callable[[int], Array]  # Gives each call a workspace of that many bytes.


class BlasTuneOptions(SearchOptions, total=False):
    """Blas.tune()."""

    dtype: DTypeLike
    transpose_a: bool
    transpose_b: bool
    batch: int
