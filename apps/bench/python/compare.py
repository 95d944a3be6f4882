"""What the Python package costs on a GPU. The sides take turns, and each figure is a median.

cmake --build build --target ptxrt_python_package ptxrt_cxx_matmul
PYTHONPATH=build/python python apps/bench/python/compare.py build/lib/libptxrt_cxx_matmul.so
"""

import ctypes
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


def medians(sides, turns):
    times = {name: [] for name in sides}
    for _ in range(turns + 1):
        for name, measure in sides.items():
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
    start.record()
    for _ in range(calls):
        call()
    stop.record()
    stop.synchronize()
    return start.elapsed_time(stop) / calls


def host_costs():
    gpu = ptxrt.Context()
    add, raw = gpu.load(ptxrt.Source(SOURCE))["add"], cupy.RawKernel(SOURCE, "add")
    x, y = torch.zeros(2, 32, device="cuda")
    u, v = cupy.zeros(32, "f4"), cupy.zeros(32, "f4")
    p, q = gpu.zeros(32), gpu.zeros(32)
    small = torch.eye(32, device="cuda")
    learned = small.clone().requires_grad_()
    calls = {
        "launch, two tensors": lambda: add.launch(x, y, grid=1, block=32),
        "launch, two Buffers": lambda: add.launch(p, q, grid=1, block=32),
        "launch, two CuPy arrays": lambda: add.launch(u, v, grid=1, block=32),
        "CuPy's RawKernel": lambda: raw((1,), (32,), (u, v)),
        "Tensor.add_": lambda: y.add_(x),
        "ptxrt.matmul, 32": lambda: ptxrt.matmul(small, small),
        "ptxrt.matmul, 32, with a gradient": lambda: ptxrt.matmul(learned, small),
        "torch.matmul, 32": lambda: torch.matmul(small, small),
    }
    for name, us in medians({k: partial(host_us, call) for k, call in calls.items()}, 30).items():
        print(f"{name:<36}{us:8.2f} us of host time")


def products(library, n=2048):
    time_matmul = ctypes.CDLL(library).time_matmul
    time_matmul.restype = ctypes.c_double
    a, b, c = torch.rand(3, n, n, device="cuda") * 2 - 1
    pointers = [ctypes.c_void_p(matrix.data_ptr()) for matrix in (a, b, c)]
    blas = ptxrt.Blas(ptxrt.Context())
    for calls in (100, 1):
        sides = {
            "C++": lambda k=calls: time_matmul(*pointers, ctypes.c_size_t(n), k) / k,
            "ptxrt.matmul": partial(device_ms, lambda: ptxrt.matmul(a, b), calls),
            "Blas.matmul": partial(device_ms, lambda: blas.matmul(a, b, c), calls),
            "torch.matmul": partial(device_ms, lambda: torch.matmul(a, b), calls),
        }
        times = medians(sides, 15)
        for name, ms in times.items():
            print(f"{f'{name}, {n}, {calls} in a row':<36}{ms:8.4f} ms, {ms / times['C++']:.3f}x")


def import_time():
    script = "import numpy, time; t = time.time(); import ptxrt; print(time.time() - t)"
    runs = [float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(5)]
    print(f"{'import ptxrt, after NumPy':<36}{statistics.median(runs) * 1e3:8.1f} ms")


if __name__ == "__main__":
    print(torch.cuda.get_device_name(), "PyTorch", torch.__version__, "CuPy", cupy.__version__)
    host_costs()
    products(sys.argv[1])
    import_time()
