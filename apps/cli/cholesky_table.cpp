#include "cholesky_table.hpp"

#include <algorithm>
#include <cmath>
#include <ostream>

#include "json.hpp"
#include "matrix/lapack.hpp"
#include "matrix/residual.hpp"
#include "support/format.hpp"
#include "support/stopwatch.hpp"

namespace ptxrt::cli {
namespace {

/// The best time of up to five runs, since the first includes the warm-up. Slow work runs once.
double least_ms(const std::function<double()>& timed_run) {
  double least = timed_run();
  for (int run = 1; run < 5 && least < 200; ++run) least = std::min(least, timed_run());
  return least;
}

template <Real T>
class VersionTable {
 public:
  VersionTable(const matrix::Matrix<T>& a, Output& output) : a_(a), output_(output) {
    output.text << support::format("{:<20}{:>12}{:>10}{:>10}  verdict\n", "version", "time, ms",
                                   "speed-up", "residual");
  }

  /// Adds a row, with its speed-up over the first row. Returns whether the factor is correct.
  bool add(const std::string& name, double ms, const matrix::Matrix<T>& u,
           std::optional<std::size_t> failed_pivot) {
    if (first_ms_ == 0) first_ms_ = ms;
    const bool correct = !failed_pivot && factor_error_ratio(a_, u) <= 1;
    const double residual = failed_pivot ? NAN : factor_residual(a_, u);
    std::string verdict = correct ? "correct" : "wrong";
    if (failed_pivot) verdict = support::format("pivot {} fails", *failed_pivot);
    output_.text << support::format("{:<20}{:>12.3f}{:>9.3g}x{:>10.1e}  {}", name, ms,
                                    first_ms_ / ms, residual, verdict)
                 << std::endl;
    output_.json["versions"].push_back({{"name", name},
                                        {"ms", ms},
                                        {"speed_up", first_ms_ / ms},
                                        {"residual", failed_pivot ? Json() : Json(residual)},
                                        {"failed_pivot", or_null(failed_pivot)},
                                        {"correct", correct}});
    return correct;
  }

 private:
  const matrix::Matrix<T>& a_;
  Output& output_;
  double first_ms_ = 0;
};

}  // namespace

template <Real T>
bool compare_versions(const Context& context, const matrix::Matrix<T>& a, CholeskyOptions options,
                      Output& output) {
  VersionTable<T> table(a, output);
  matrix::Matrix<T> u;
  std::optional<std::size_t> failed_pivot;
  const double lapack_ms = least_ms([&] {
    u = a;
    const support::Stopwatch stopwatch;
    failed_pivot = factor_by_lapack(u);
    return stopwatch.elapsed_ms();
  });
  table.add("LAPACK on the CPU", lapack_ms, u, failed_pivot);

  bool correct = true;
  const auto memory = context.allocate<T>(a.values.size());
  for (const CholeskyKernel kernel : cholesky_kernels) {
    options.kernel = kernel;
    const Cholesky<T> factor(context, {a.rows}, options);
    const double ms = least_ms([&] {
      memory.upload(a.values);
      return context.time_ms([&] { factor(memory); });
    });
    memory.download(u.values);
    correct &= table.add(std::string(to_string(kernel)), ms, u, factor.result(memory).failed_pivot);
  }
  return correct;
}

template bool compare_versions(const Context&, const matrix::Matrix<float>&, CholeskyOptions,
                               Output&);
template bool compare_versions(const Context&, const matrix::Matrix<double>&, CholeskyOptions,
                               Output&);

}  // namespace ptxrt::cli
