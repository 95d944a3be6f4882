// The first result on a new machine: in a new process, with the driver's cache and ours empty.
//
// The clock starts when the context exists, the operands are on the device and the peer's library
// is open. It covers making the plan or the handle, the call, and the wait for the result.
#include <cmath>
#include <iostream>

#include "bench.hpp"
#include "matrix/positive_definite.hpp"
#include "matrix/residual.hpp"
#include "matrix/verify.hpp"
#include "peers.hpp"
#include "probe.hpp"
#include "ptxrt/kernels/cholesky.hpp"
#include "support/files.hpp"
#include "support/stopwatch.hpp"

namespace ptxrt::bench {
namespace {

constexpr std::size_t first_call_order = 2048;

Context gpu_with_empty_caches() {
  setenv("CUDA_CACHE_PATH", (probe_folder() / "driver").c_str(), 1);
  setenv("PTXRT_CACHE_DIR", (probe_folder() / "ptxrt").c_str(), 1);
  return gpu();
}

/// `call` returns what it has made, so that destroying that is not timed.
template <class Call>
double first_call_ms(const Context& context, Call call) {
  const support::Stopwatch stopwatch;
  [[maybe_unused]] const auto made = call();
  context.synchronize();
  return stopwatch.elapsed_ms();
}

Row first_call_row(const std::string& routine, const std::string& peer) {
  Row row{.name = "first-call " + routine, .peer = peer, .ours_ms = 0, .peer_ms = 0};
  const auto probe = [&](std::string_view side, std::optional<double>& error) {
    const support::TemporaryFolder folder;
    const std::vector<double> numbers = run_probe(routine, side, folder.path());
    error = numbers.at(1);
    return numbers.at(0);
  };
  // One round of warm-up brings the libraries' files into the page cache.
  const Medians times = interleave(
      3, [&] { return probe("ours", row.ours_error); },
      [&] { return probe("peer", row.peer_error); }, 1);
  row.ours_ms = times.ours_ms;
  row.peer_ms = times.peer_ms;
  row.figures["n"] = first_call_order;
  return row;
}

}  // namespace

void first_sgemm_probe(std::string_view mode) {
  constexpr MatmulShape shape{first_call_order, first_call_order, first_call_order};
  const Context context = gpu_with_empty_caches();
  const Current current(context);
  const auto a = matrix::random_matrix<float>(shape.m, shape.k, 1);
  const auto b = matrix::random_matrix<float>(shape.k, shape.n, 2);
  const auto left = context.upload(a.values);
  const auto right = context.upload(b.values);
  const auto c = context.upload(std::vector<float>(shape.m * shape.n, NAN));

  const auto ours = [&] {
    const Matmul<float> product(context, shape);
    product(left, right, c);
    return product;
  };
  const auto peer = [&] {
    const Cublas cublas(context.default_stream());
    cublas.multiply(shape, left.data(), right.data(), c.data());
    return cublas;
  };
  if (mode != "ours") open_cublas();
  const double ms = mode == "ours" ? first_call_ms(context, ours) : first_call_ms(context, peer);
  std::cout << ms << ' '
            << matrix::relative_error<float>(c.download(), matrix::reference_product(a, b).values)
            << '\n';
}

void first_spotrf_probe(std::string_view mode) {
  constexpr std::size_t n = first_call_order;
  const Context context = gpu_with_empty_caches();
  const Current current(context);
  const auto a = matrix::random_positive_definite<float>(n, 1);
  const auto u = context.upload(a.values);

  const auto ours = [&] {
    const Cholesky<float> factor(context, {n});
    factor(u);
    return factor;
  };
  const auto peer = [&] {
    Cusolver<float> cusolver(context, n);
    cusolver.factor(u.data());
    cusolver.require_success();
    return cusolver;
  };
  if (mode != "ours") open_cusolver();
  const double ms = mode == "ours" ? first_call_ms(context, ours) : first_call_ms(context, peer);
  matrix::Matrix<float> factor(n, n);
  u.download(factor.values);
  std::cout << ms << ' ' << factor_residual(a, factor) << '\n';
}

void first_call_suite(const Report& report) {
  static_cast<void>(gpu());
  report(first_call_row("sgemm", "cuBLAS"));
  report(first_call_row("spotrf", "cuSOLVER"));
}

}  // namespace ptxrt::bench
