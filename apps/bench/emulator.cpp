// The emulator on the tiled product, beside a scalar loop. CMakeLists.txt builds this file with
// -O2.
#include "bench.hpp"
#include "matrix/verify.hpp"
#include "support/format.hpp"
#include "support/stopwatch.hpp"

namespace ptxrt::bench {
namespace {

using Floats = matrix::Matrix<float>;

double triple_loop_ms(const Floats& a, const Floats& b, Floats& c) {
  const support::Stopwatch stopwatch;
  for (std::size_t row = 0; row < c.rows; ++row) {
    for (std::size_t column = 0; column < c.columns; ++column) {
      float sum = 0;
      for (std::size_t i = 0; i < a.columns; ++i) sum += a(row, i) * b(i, column);
      c(row, column) = sum;
    }
  }
  return stopwatch.elapsed_ms();
}

}  // namespace

void emulator_suite(const Report& report) {
  constexpr std::size_t n = 512;
  const auto a = matrix::random_matrix<float>(n, n, 1);
  const auto b = matrix::random_matrix<float>(n, n, 2);
  const auto exact = matrix::reference_product(a, b);

  const std::map<std::string, EmulatorOptions> modes{
      {"1 thread", {.sanitize = false, .threads = 1}},
      {"1 thread, sanitized", {.sanitize = true, .threads = 1}},
      {"all cores", {.sanitize = false, .threads = 0}}};
  for (const auto& [mode, options] : modes) {
    const Context context(Device::emulator(options));
    const Matmul<float> tiled(context, {n, n, n}, {.kernel = MatmulKernel::tiled});
    const auto device_a = context.upload(a.values);
    const auto device_b = context.upload(b.values);
    const auto device_c = context.zeros<float>(n * n);
    Floats c(n, n);
    const Medians times = interleave(
        3, [&] { return context.time_ms([&] { tiled(device_a, device_b, device_c); }); },
        [&] { return triple_loop_ms(a, b, c); }, 0);
    report({.name = support::format("emulator {0}x{0}x{0}", n),
            .peer = "a scalar loop",
            .ours_ms = times.ours_ms,
            .peer_ms = times.peer_ms,
            .ours_error = matrix::relative_error<float>(device_c.download(), exact.values),
            .peer_error = matrix::relative_error<float>(c.values, exact.values),
            .labels = {{"mode", mode}}});
  }
}

}  // namespace ptxrt::bench
