// The suites of the Cholesky family.
#include <cmath>
#include <random>

#include "device_matrices.hpp"
#include "lapack_case.hpp"
#include "matrix/verify.hpp"
#include "ptxrt/kernels/cholesky.hpp"

namespace ptxrt::bench {
namespace {

constexpr std::size_t batch_elements = std::size_t{1} << 24U;
const std::vector<std::size_t> batch_orders{16, 32, 64, 128, 256, 512, 1024, 2048};
const std::vector<std::size_t> large_orders{2048, 8192};

/// Calls `measure` with a case of Gram matrices for each type and order. A batch has 2^24 elements.
void for_each_case(const std::vector<std::size_t>& orders, bool is_batch, const auto& measure) {
  const Context context = gpu();
  const Current current(context);
  const auto run = [&]<class T>(T /*type*/) {
    for (const std::size_t n : orders) {
      measure(LapackCase<T>(context, matrix::trial_kinds<T>().front(), n,
                            is_batch ? batch_elements / (n * n) : 1));
    }
  };
  run(0.0F);
  run(0.0);
}

/// One order from each of `count` equal parts of a logarithmic scale.
std::vector<std::size_t> drawn_orders(std::mt19937_64& random, double least, double most,
                                      int count) {
  std::vector<std::size_t> orders;
  for (int i = 0; i < count; ++i) {
    const double place = (i + std::generate_canonical<double, 53>(random)) / count;
    orders.push_back(static_cast<std::size_t>(least * std::pow(most / least, place)));
  }
  return orders;
}

}  // namespace

void potrf_batched_suite(const Report& report) {
  for_each_case(batch_orders, true, [&](const auto& each) {
    for (const Uplo uplo : {Uplo::upper, Uplo::lower}) report(each.potrf_batched(uplo));
  });
}

void potrs_batched_suite(const Report& report) {
  for_each_case(batch_orders, true, [&](const auto& each) {
    for (const std::size_t columns : {1, 16}) report(each.potrs_batched(columns));
  });
}

void trsm_suite(const Report& report) {
  for_each_case(large_orders, false, [&](const auto& each) {
    for (const TrsmSide side : {TrsmSide::left, TrsmSide::right}) {
      for (const bool transpose_a : {false, true}) report(each.trsm(side, transpose_a));
    }
  });
}

void syrk_suite(const Report& report) {
  for_each_case(large_orders, false, [&](const auto& each) {
    for (const bool transpose_a : {false, true}) report(each.syrk(transpose_a));
  });
}

void potri_suite(const Report& report) {
  for_each_case(large_orders, false, [&](const auto& each) { report(each.potri()); });
}

void posv_mixed_suite(const Report& report) {
  const Context context = gpu();
  const Current current(context);
  for (const std::size_t n : {2048, 8192, 16384})
    report(LapackCase<double>(context, matrix::trial_kinds<double>().front(), n).posv_mixed());
}

/// The error is the distance between the last rows of the two factors, which depend on all others.
void dpotrf_large_suite(const Report& report) {
  const Context context = gpu();
  const Current current(context);
  for (const std::size_t n : {16384, 32768}) {
    const auto a =
        DeviceMatrices(context).product<double>({n, 1, n}, 1, Pattern::uniform, Pattern::uniform).a;
    const std::vector<double> diagonal(n, 2 * std::sqrt(static_cast<double>(n)));
    a.upload_2d_async(diagonal, {n, 1, 1, n + 1});
    const auto work = context.allocate<double>(n * n);
    const Lapack<double> lapack(context);
    const Cholesky<double> blocked(context, {n});
    std::array<std::vector<double>, 2> last_rows;
    const auto time = [&](std::vector<double>& rows, const std::function<void()>& factor) {
      work.copy_from(a);
      const double ms = context.time_ms(factor);
      rows = work.subview((n - 64) * n).download();
      return ms;
    };
    const auto ours = [&] { lapack.potrf({.n = n, .other = OtherTriangle::zero}, work); };
    const Medians times = interleave(
        5, [&] { return time(last_rows[0], ours); },
        [&] { return time(last_rows[1], [&] { blocked(work); }); }, 1);
    report({.name = "dpotrf-int8 " + std::to_string(n),
            .peer = "Cholesky<double>",
            .ours_ms = times.ours_ms,
            .peer_ms = times.peer_ms,
            .ours_error = matrix::relative_error<double>(last_rows[0], last_rows[1])});
  }
}

void lapack_drawn_suite(const Report& report, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  for_each_case(drawn_orders(random, 16, 2048, 10), true, [&](const auto& each) {
    report(each.potrf_batched());
    for (const std::size_t columns : {1, 16}) report(each.potrs_batched(columns));
  });
  for_each_case(drawn_orders(random, 2048, 8192, 3), false, [&](const auto& each) {
    report(each.trsm(TrsmSide::left, true));
    report(each.trsm(TrsmSide::right, true));
    report(each.syrk(false));
    report(each.potri());
  });
}

void lapack_kinds_suite(const Report& report) {
  const Context context = gpu();
  const Current current(context);
  const auto run = [&]<class T>(T /*type*/) {
    for (const auto& kind : matrix::trial_kinds<T>()) {
      for (const std::size_t n : {29, 333}) {
        const LapackCase<T> batch(context, kind, n, 100);
        report(batch.potrf_batched());
        report(batch.potrs_batched(16));
      }
      const LapackCase<T> large(context, kind, 2047);
      report(large.trsm(TrsmSide::left, false));
      report(large.trsm(TrsmSide::left, true));
      report(large.potri());
      if constexpr (std::is_same_v<T, double>) report(large.posv_mixed());
    }
  };
  run(0.0F);
  run(0.0);
}

}  // namespace ptxrt::bench
