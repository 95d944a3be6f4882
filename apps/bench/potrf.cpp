// Cholesky beside cuSOLVER, with both residuals.
#include "lapack_case.hpp"
#include "matrix/residual.hpp"
#include "ptxrt/kernels/cholesky.hpp"
#include "support/format.hpp"

namespace ptxrt::bench {
namespace {

using matrix::Matrix;

template <Real T>
class Contest {
 public:
  Contest(const Context& context, const matrix::TrialKind<T>& kind, std::size_t n)
      : context_(context),
        kind_(kind.name),
        a_(trial_matrix(context, kind, n)),
        original_(context.upload(a_.values)),
        ours_(context.allocate<T>(n * n)),
        theirs_(context.allocate<T>(n * n)),
        cholesky_(context, {n}),
        cusolver_(context, n) {}

  Row factor(int rounds) const {
    const auto peer = timed(theirs_, original_, [&] { cusolver_.factor(theirs_.data()); });
    const Graph graph = context_.capture([&] { cholesky_(ours_); });
    const Medians replayed =
        interleave(rounds, timed(ours_, original_, [&] { graph.launch(); }), peer);
    const Medians times =
        interleave(rounds, timed(ours_, original_, [&] { cholesky_(ours_); }), peer);
    cusolver_.require_success();
    Row row = named(support::format("potrf {}", a_.rows), times);
    row.ours_error = factor_residual(a_, downloaded(ours_, a_.rows));
    row.peer_error = factor_residual(a_, downloaded(theirs_, a_.rows));
    row.labels["kernel"] = cholesky_.name();
    row.figures = {{"graph_ms", replayed.ours_ms},
                   {"band", cholesky_.selection().variant()["BAND"]},
                   {"workspace_mib", static_cast<double>(cholesky_.workspace_bytes()) / (1 << 20)}};
    return row;
  }

  /// Errors are fractions of what solution_error_ratio() allows, for the first right-hand side.
  Row solve(std::size_t columns) const {
    const std::size_t n = a_.rows;
    ours_.copy_from(original_);
    cholesky_(ours_);
    const auto b = matrix::random_matrix<T>(n, columns, 2);
    const auto sides = context_.upload(b.values);
    const auto our_x = context_.allocate<T>(n * columns);
    const auto their_x = context_.allocate<T>(n * columns);
    const Medians times = interleave(
        21, timed(our_x, sides, [&] { cholesky_.solve(ours_, our_x, {columns}); }),
        timed(their_x, sides, [&] { cusolver_.solve(ours_.data(), their_x.data(), columns); }));

    cusolver_.require_success();

    // The peer takes the same values as column-major.
    const auto error = [&](const std::vector<T>& x, std::size_t step) {
      Matrix<T> first_x(n, 1);
      Matrix<T> first_b(n, 1);
      for (std::size_t i = 0; i < n; ++i) {
        first_x.values[i] = x[i * step];
        first_b.values[i] = b.values[i * step];
      }
      return solution_error_ratio(a_, first_x, first_b);
    };
    Row row = named(support::format("potrs {}x{}", n, columns), times);
    row.ours_error = error(our_x.download(), columns);
    row.peer_error = error(their_x.download(), 1);
    row.error_is_ratio = true;
    return row;
  }

 private:
  static Matrix<T> downloaded(const View<T>& values, std::size_t n) {
    Matrix<T> matrix(n, n);
    values.download(matrix.values);
    return matrix;
  }

  /// Both sides work in place, so each run starts from a fresh copy, which is not timed.
  std::function<double()> timed(const View<T>& target, const View<T>& source,
                                const std::function<void()>& work) const {
    return [=, this] {
      target.copy_from(source);
      return context_.time_ms(work);
    };
  }

  [[nodiscard]] Row named(const std::string& name, const Medians& times) const {
    return {.name = (sizeof(T) == 4 ? "s" : "d") + name,
            .peer = "cuSOLVER",
            .ours_ms = times.ours_ms,
            .peer_ms = times.peer_ms,
            .labels = {{"data", std::string(kind_)}}};
  }

  Context context_;
  std::string_view kind_;
  Matrix<T> a_;
  Buffer<T> original_;
  Buffer<T> ours_;
  Buffer<T> theirs_;
  Cholesky<T> cholesky_;
  Cusolver<T> cusolver_;
};

template <Real T>
void factor_gram_matrices(const Report& report) {
  const Context context = gpu();
  const Current current(context);
  for (const std::size_t n : {512, 1024, 2048, 4096, 8192, 16384})
    report(Contest<T>(context, matrix::trial_kinds<T>().front(), n).factor(n <= 4096 ? 101 : 11));
}

}  // namespace

void spotrf_suite(const Report& report) { factor_gram_matrices<float>(report); }
void dpotrf_suite(const Report& report) { factor_gram_matrices<double>(report); }

void potrf_kinds_suite(const Report& report) {
  const Context context = gpu();
  const Current current(context);
  const auto run = [&]<class T>(T /*type*/) {
    for (const std::size_t n : {333, 2047, 7001}) {
      for (const auto& kind : matrix::trial_kinds<T>())
        report(Contest<T>(context, kind, n).factor(3));
    }
  };
  run(0.0F);
  run(0.0);
}

void potrs_suite(const Report& report) {
  const Context context = gpu();
  const Current current(context);
  const auto run = [&]<class T>(T /*type*/) {
    const Contest<T> contest(context, matrix::trial_kinds<T>().front(), 4096);
    for (const std::size_t columns : {1, 64, 4096}) report(contest.solve(columns));
  };
  run(0.0F);
  run(0.0);
}

}  // namespace ptxrt::bench
