// The Cholesky factorisation A = UᵀU by three kernels, beside LAPACK. The single-block kernel uses
// one SM. The per-column kernels use all SMs, but pass over the matrix n times. The blocked kernel
// passes once, and does its work as products of tiles. The kernels are under kernels/.
#include <ptxrt/kernels/cholesky.hpp>

#include <cstdio>

#include "example.hpp"
#include "matrix/lapack.hpp"
#include "matrix/positive_definite.hpp"
#include "matrix/residual.hpp"

namespace {

using Matrix = example::Matrix<float>;
using ptxrt::CholeskyKernel;

struct Result {
  Matrix u;
  std::optional<std::size_t> failed_pivot{};
  double ms = 0;
};

Result by_lapack(const Matrix& a) {
  Result run{a};
  run.ms = example::best_ms([&] {
    run.u = a;
    return example::wall_ms([&] { run.failed_pivot = factor_by_lapack(run.u); });
  });
  return run;
}

Result on_gpu(const ptxrt::Context& gpu, const Matrix& a, CholeskyKernel kernel) {
  Result run{a};
  const ptxrt::Cholesky<float> factor(gpu, {.n = a.rows}, {.kernel = kernel});
  const auto matrix = gpu.allocate<float>(a.values.size());
  run.ms = example::best_ms([&] {
    matrix.upload(a.values);
    return gpu.time_ms([&] { factor(matrix); });  // Factors in place.
  });
  run.failed_pivot = factor.result(matrix).failed_pivot;
  matrix.download(run.u.values);
  return run;
}

/// Prints a row of the table. Returns whether UᵀU is A within rounding.
bool add_row(const char* name, const Matrix& a, const Result& run, double lapack_ms) {
  const bool right = !run.failed_pivot && factor_error_ratio(a, run.u) <= 1;
  std::printf("%6zu  %-14s%12.3f%10.3g%10.1e%s\n", a.rows, name, run.ms, lapack_ms / run.ms,
              factor_residual(a, run.u), right ? "" : "  wrong");
  return right;
}

bool cholesky_versions(const ptxrt::Context& gpu, const example::Arguments& arguments) {
  const std::size_t largest = arguments.number("--size", {.gpu = 8192, .emulator = 160});
  const std::size_t seconds = arguments.number("--seconds", {.gpu = 30, .emulator = 30});
  struct Version {
    const char* name;
    CholeskyKernel kernel;
    double next_ms = 0;  // An estimate: twice the size is eight times the work.
  };
  std::array versions{Version{"single block", CholeskyKernel::single_block},
                      Version{"per column", CholeskyKernel::per_column},
                      Version{"blocked", CholeskyKernel::blocked}};

  bool right = true;
  std::printf("%6s  %-14s%12s%10s%10s\n", "n", "FP32", "ms", "speed-up", "residual");
  for (const std::size_t n : {largest / 16, largest / 8, largest / 4, largest / 2, largest}) {
    if (n == 0) continue;
    const Matrix a = ptxrt::matrix::random_positive_definite<float>(n, 1);
    const Result lapack = by_lapack(a);
    right &= add_row("LAPACK", a, lapack, lapack.ms);
    for (auto& [name, kernel, next_ms] : versions) {
      if (next_ms > 1000 * static_cast<double>(seconds)) {
        std::printf("%6zu  %-14sleft out: it would take over --seconds %zu\n", n, name, seconds);
        continue;
      }
      const Result run = on_gpu(gpu, a, kernel);
      right &= add_row(name, a, run, lapack.ms);
      next_ms = 8 * run.ms;
    }
  }
  return right;
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(cholesky_versions, {argv, argv + argc}, "[--size N] [--seconds N]");
}
