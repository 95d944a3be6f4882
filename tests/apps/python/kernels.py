"""The kernels that several test files launch."""

from pathlib import Path

import ptxrt

ROOT = Path(__file__).parents[3]
SAXPY = ROOT / "apps/examples/saxpy.ptx"

SOURCE = ptxrt.Source(
    """
extern "C" __global__ void axpy(int n, float a, const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

// Copies after some tens of milliseconds, so that work which fails to wait sees the old values.
__global__ void late_copy(const float* x, float* y) {
  for (const long long start = clock64(); clock64() - start < 50000000;) {}
  y[threadIdx.x] = x[threadIdx.x];
}
""",
    name="common.cu",
)


def axpy(context, a, x, y, **options):
    context.load(SOURCE)["axpy"].launch(len(x), a, x, y, grid=-(-len(x) // 64), block=64, **options)


def kernel(context, text, **options):
    """The kernel `k` of a source."""
    return context.load(ptxrt.Source(text), **options)["k"]
