"""What the Python package costs on a GPU. The sides take turns, and each figure is a median.

cmake --build build --target ptxrt_python_package ptxrt_cxx_matmul
PYTHONPATH=build/python python apps/bench/python/compare.py build/lib/libptxrt_cxx_matmul.so
"""

import ctypes
import random
import statistics
import subprocess
import sys
import time
from functools import partial

import cupy
import torch

import ptxrt

SOURCE = """extern "C" __global__ void add(const float* x, float* y) {
  y[threadIdx.x] += x[threadIdx.x];
}"""


def medians(sides, turns, before=None):
    """The order is drawn for each turn, since one side may warm the host's caches for the next."""
    times, order = {name: [] for name in sides}, random.Random(1)
    for _ in range(turns + 1):
        for name, measure in order.sample(list(sides.items()), len(sides)):
            if before is not None:
                before(measure)
            torch.cuda.synchronize()
            times[name].append(measure())
    return {name: statistics.median(values[1:]) for name, values in times.items()}


def host_us(call, calls=200):
    start = time.perf_counter()
    for _ in range(calls):
        call()
    return (time.perf_counter() - start) / calls * 1e6


def device_ms(call, calls):
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    stream, repeats = torch.cuda.current_stream(), iter(range(calls))
    start.record(stream)
    for _ in repeats:
        call()
    stop.record(stream)
    stop.synchronize()
    return start.elapsed_time(stop) / calls


def host_costs():
    gpu = ptxrt.Context()
    add, raw = gpu.load(ptxrt.Source(SOURCE))["add"], cupy.RawKernel(SOURCE, "add")
    x, y = torch.zeros(2, 32, device="cuda")
    u, v = cupy.zeros(32, "f4"), cupy.zeros(32, "f4")
    p, q = gpu.zeros(32), gpu.zeros(32)
    small = torch.eye(32, device="cuda")
    product = torch.empty_like(small)
    learned = small.clone().requires_grad_()
    calls = {
        "launch, two tensors": lambda: add.launch(x, y, grid=1, block=32),
        "launch, two Buffers": lambda: add.launch(p, q, grid=1, block=32),
        "launch, two CuPy arrays": lambda: add.launch(u, v, grid=1, block=32),
        "CuPy's RawKernel": lambda: raw((1,), (32,), (u, v)),
        "Tensor.add_": lambda: y.add_(x),
        "ptxrt.matmul, 32": lambda: ptxrt.matmul(small, small),
        "ptxrt.matmul, 32, out=": lambda: ptxrt.matmul(small, small, out=product),
        "ptxrt.matmul, 32, with a gradient": lambda: ptxrt.matmul(learned, small),
        "torch.matmul, 32": lambda: torch.matmul(small, small),
    }
    for name, us in medians({k: partial(host_us, call) for k, call in calls.items()}, 30).items():
        print(f"{name:<36}{us:8.2f} us of host time")


def products(library, n=2048):
    """C++ is given its result and owns its workspace, as Blas.matmul does. ptxrt.matmul gets its
    workspace from PyTorch in each call, and without `out` its result too."""
    time_matmul = ctypes.CDLL(library).time_matmul
    time_matmul.restype = ctypes.c_double
    a, b, c = torch.rand(3, n, n, device="cuda") * 2 - 1
    pointers = [ctypes.c_void_p(matrix.data_ptr()) for matrix in (a, b, c)]
    blas = ptxrt.Blas(ptxrt.Context())
    python_calls = {
        "Blas.matmul": partial(blas.matmul, a, b, c),
        "ptxrt.matmul, out=": partial(ptxrt.matmul, a, b, out=c),
        "ptxrt.matmul": partial(ptxrt.matmul, a, b),
        "torch.matmul, out=": partial(torch.matmul, a, b, out=c),
        "torch.matmul": partial(torch.matmul, a, b),
    }
    for title, calls, turns, before in (
        ("each of 100 calls in a row", 100, 15, None),
        ("one call on an idle GPU, after the same call", 1, 100, lambda measure: measure()),
        ("one call on an idle GPU, after torch.matmul", 1, 100, lambda _: torch.matmul(a, b)),
    ):
        sides = {"C++": lambda k=calls: time_matmul(*pointers, ctypes.c_size_t(n), k) / k}
        sides |= {name: partial(device_ms, call, calls) for name, call in python_calls.items()}
        times = medians(sides, turns, before)
        print(f"{n} cubed, {title}:")
        for name, ms in times.items():
            print(f"  {name:<34}{ms:8.4f} ms, {ms / times['C++']:.3f}x")


def import_time():
    script = "import numpy, time; t = time.time(); import ptxrt; print(time.time() - t)"
    runs = [float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(5)]
    print(f"{'import ptxrt, after NumPy':<36}{statistics.median(runs) * 1e3:8.1f} ms")


if __name__ == "__main__":
    print(torch.cuda.get_device_name(), "PyTorch", torch.__version__, "CuPy", cupy.__version__)
    host_costs()
    products(sys.argv[1])
    import_time()
