"""An ordinary CuPy program. It prints each job's time in microseconds, and its error."""

import statistics
import time
from collections.abc import Callable

import cupy as cp
import numpy as np


def polar_factor(x: cp.ndarray) -> cp.ndarray:
    """Ten steps of the Newton-Schulz iteration."""
    for _ in range(10):
        x = 1.5 * x - 0.5 * (x @ (x.T @ x))
    return x


def measure(name: str, job: Callable[..., cp.ndarray], *shapes: tuple[int, ...]) -> None:
    random = np.random.default_rng(1)
    inputs = [cp.asarray(random.standard_normal(shape, np.float32) / 256) for shape in shapes]
    times = []
    for _ in range(9):
        cp.cuda.Device().synchronize()
        start = time.perf_counter()
        result = job(*inputs)
        cp.cuda.Device().synchronize()
        times.append(time.perf_counter() - start)
    exact = cp.asnumpy(job(*(array.astype(np.float64) for array in inputs)))
    error = np.linalg.norm(cp.asnumpy(result) - exact) / np.linalg.norm(exact)
    print(f"{name}\t{1e6 * statistics.median(times)}\t{error}", flush=True)


if __name__ == "__main__":
    measure("polar factor of 4096x4096", polar_factor, (4096, 4096))
    measure("batch of 64 at 512", cp.matmul, (64, 512, 512), (64, 512, 512))
    measure("broadcast 8x8 at 512", cp.matmul, (8, 1, 512, 512), (1, 8, 512, 512))
