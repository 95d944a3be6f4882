// How much global memory, shared memory and registers each speed up an FP64 matmul, and how much of
// the gain is left after the copies to and from the device. The kernels are under kernels/.
#include <ptxrt/kernels/matmul.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "example.hpp"
#include "matrix/verify.hpp"

namespace {

using Matrix = example::Matrix<double>;
using ptxrt::MatmulKernel;

Matrix by_three_loops(const Matrix& a, const Matrix& b) {
  Matrix c(a.rows, b.columns);
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (std::size_t k = 0; k < a.columns; ++k) {
      for (std::size_t j = 0; j < b.columns; ++j) c(i, j) += a(i, k) * b(k, j);
    }
  }
  return c;
}

bool memory_hierarchy(const ptxrt::Context& gpu, const example::Arguments& arguments) {
  const std::size_t n = arguments.number("--size", {.gpu = 1024, .emulator = 96});
  const ptxrt::MatmulShape shape{.m = n, .n = n, .k = n};
  const Matrix a = ptxrt::matrix::random_matrix<double>(n, n, 1);
  const Matrix b = ptxrt::matrix::random_matrix<double>(n, n, 2);
  Matrix c;
  bool right = true;

  const ptxrt::Blas blas(gpu);
  blas.tune<double>(shape, {.repeats = 3});
  const ptxrt::Matmul<double> tuned = blas.plan<double>(shape);

  double first_ms = 0;
  const auto add_row = [&](const std::string& name, double alone_ms, double whole_ms) {
    if (first_ms == 0) first_ms = alone_ms;
    std::printf("%-32s%10.3f%10.2f%17.3f%10.2f\n", name.c_str(), alone_ms, first_ms / alone_ms,
                whole_ms, first_ms / whole_ms);
    right &= example::is_product(a, b, c);
  };
  const auto on_cpu = [&](const std::string& name,
                          Matrix (*product)(const Matrix&, const Matrix&)) {
    const double ms =
        example::best_ms([&] { return example::wall_ms([&] { c = product(a, b); }); });
    add_row(name, ms, ms);
  };
  const auto on_gpu = [&](const std::string& name, const ptxrt::Matmul<double>& product) {
    double kernel_ms = INFINITY;
    const auto round_trip = [&] {
      const auto device_a = gpu.upload(a.values);
      const auto device_b = gpu.upload(b.values);
      // Zeroed, or it might hold the previous kernel's result.
      const auto device_c = gpu.zeros<double>(n * n);
      kernel_ms = std::min(kernel_ms, gpu.time_ms([&] { product(device_a, device_b, device_c); }));
      device_c.download(c.values);
    };
    const double whole_ms = example::best_ms([&] { return example::wall_ms(round_trip); });
    add_row(name, kernel_ms, whole_ms);
  };

  std::printf("FP64, n = %-22zu%10s%10s%17s%10s\n", n, "alone, ms", "speed-up", "with copies, ms",
              "speed-up");
  on_cpu("CPU: three loops, one core", by_three_loops);
  on_cpu("CPU: OpenBLAS, all cores", ptxrt::matrix::reference_product<double>);
  // Every multiply-add reads two values from global memory.
  on_gpu("global memory", {gpu, shape, {.kernel = MatmulKernel::naive}});
  // A block reads each value once from global memory, and 16 times from shared memory.
  on_gpu("shared memory, 16 x 16", {gpu, shape, {.kernel = MatmulKernel::tiled, .tile = 16}});
  // Each thread also accumulates a tile of C in registers, and reuses each value across that tile.
  on_gpu("tuned: " + tuned.name(), tuned);
  return right;
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(memory_hierarchy, {argv, argv + argc}, "[--size N]");
}
