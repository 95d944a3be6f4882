// The C++ call that compare.py holds ptxrt.matmul to, in its process and on its tensors.
#include "ptxrt/kernels/matmul.hpp"

/// The device time of `calls` products of n x n matrices, back to back, in milliseconds.
extern "C" [[gnu::visibility("default")]] double time_matmul(float* a, float* b, float* c,
                                                             std::size_t n, int calls) {
  static const ptxrt::Context gpu;
  static const ptxrt::Blas blas(gpu);
  const auto view = [n](float* matrix) { return gpu.borrow_memory(matrix, n * n); };
  const std::array matrices{view(a), view(b), view(c)};
  return gpu.time_ms([&] {
    for (int i = 0; i < calls; ++i) blas.matmul({n, n, n}, matrices[0], matrices[1], matrices[2]);
  });
}
