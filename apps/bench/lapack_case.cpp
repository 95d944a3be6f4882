#include "lapack_case.hpp"

#include "matrix/residual.hpp"
#include "matrix/symmetry.hpp"
#include "support/format.hpp"

namespace ptxrt::bench {
namespace {

using matrix::product_residual;

/// The last matrix in `values`.
template <Real T>
matrix::Matrix<T> last_of(const View<T>& values, std::size_t rows, std::size_t columns) {
  matrix::Matrix<T> last(rows, columns);
  values.subview(values.size() - rows * columns).download(last.values);
  return last;
}

template <Real T>
matrix::Matrix<T> symmetric(matrix::Matrix<T> upper) {
  mirror(upper, matrix::Triangle::upper);
  return upper;
}

}  // namespace

template <Real T>
matrix::Matrix<T> trial_matrix(const Context& context, const matrix::TrialKind<T>& kind,
                               std::size_t n) {
  return kind.make(n, [&](const matrix::Matrix<double>& x) {
    const auto values = context.upload(x.values);
    const auto product = context.allocate<double>(n * n);
    Cublas(context.default_stream())
        .multiply({n, n, n, true}, values.data(), values.data(), product.data());
    return last_of<double>(product, n, n);
  });
}

template <Real T>
LapackCase<T>::LapackCase(const Context& context, const matrix::TrialKind<T>& kind, std::size_t n,
                          std::size_t batch)
    : context_(context),
      kind_(kind.name),
      n_(n),
      batch_(batch),
      lapack_(context),
      cublas_(context.default_stream()),
      cusolver_(context, n),
      a_(trial_matrix(context, kind, n)),
      matrices_(repeated(a_, n * n)),
      factors_(context.allocate<T>(matrices_.size())) {
  factors_.copy_from(matrices_);
  lapack_.potrf({.n = n, .batch = batch, .other = OtherTriangle::zero}, factors_);
}

template <Real T>
Buffer<T> LapackCase<T>::repeated(const Matrix& matrix, std::size_t each) const {
  auto all = context_.allocate<T>(batch_ * each);
  all.subview(0, matrix.values.size()).upload(matrix.values);
  for (std::size_t filled = matrix.values.size(); filled < all.size(); filled *= 2) {
    const std::size_t count = std::min(filled, all.size() - filled);
    all.subview(filled, count).copy_from(all.subview(0, count));
  }
  return all;
}

template <Real T>
Buffer<T*> LapackCase<T>::pointers_to(const View<T>& matrices) const {
  std::vector<T*> pointers(batch_);
  for (std::size_t i = 0; i < batch_; ++i)
    pointers[i] = matrices.data() + i * (matrices.size() / batch_);
  return context_.upload(pointers);
}

template <Real T>
std::string LapackCase<T>::batch_name(std::string_view routine) const {
  return support::format("{}-batched {}x{}", routine, batch_, n_);
}

template <Real T>
Row LapackCase<T>::contest(const std::string& name, const View<T>& work, const Way& ours,
                           const std::vector<Way>& peers) const {
  const auto time = [&](const Way& way) {
    work.copy_from(way.input);
    return context_.time_ms(way.queue);
  };
  const Way* peer = nullptr;
  double peer_ms = INFINITY;
  for (const Way& way : peers) {
    const double ms = std::min(time(way), time(way));
    if (ms < peer_ms) std::tie(peer, peer_ms) = std::pair(&way, ms);
  }
  const Medians times = interleave(
      peer_ms < 2 ? 21 : 7, [&] { return time(ours); }, [&] { return time(*peer); }, 1);
  const auto error = [&](const Way& way) {
    time(way);
    return way.error();
  };
  return {.name = (sizeof(T) == 4 ? "s" : "d") + name,
          .peer = peer->name,
          .ours_ms = times.ours_ms,
          .peer_ms = times.peer_ms,
          .ours_error = error(ours),
          .peer_error = error(*peer),
          .labels = {{"data", std::string(kind_)}}};
}

template <Real T>
Row LapackCase<T>::potrf_batched(Uplo uplo) const {
  const auto work = context_.allocate<T>(matrices_.size());
  const auto pointers = pointers_to(work);
  const auto infos = context_.allocate<int>(batch_);
  const auto error_in = [&](Uplo stored) {
    return [&, stored] {
      Matrix u = last_of<T>(work, n_, n_);
      if (stored == Uplo::lower) u = transposed(u);
      for (std::size_t i = 0; i < n_; ++i) std::fill(&u(i, 0), &u(i, i), T{0});
      return factor_residual(a_, u);
    };
  };
  std::vector<Way> peers{{"potrfBatched", matrices_,
                          [&] { cusolver_.factor_batch(pointers, infos); }, error_in(Uplo::upper)}};
  const auto loop = [&] {
    for (std::size_t i = 0; i < batch_; ++i) cusolver_.factor(work.data() + i * n_ * n_);
  };
  if (may_loop()) peers.push_back({"potrf in a loop", matrices_, loop, error_in(Uplo::upper)});
  const auto ours = [&] { lapack_.potrf({n_, batch_, uplo}, work, {.failed_pivots = infos}); };
  Row row = contest(batch_name("potrf"), work, {"", matrices_, ours, error_in(uplo)}, peers);
  row.labels["uplo"] = uplo == Uplo::upper ? "upper" : "lower";
  return row;
}

template <Real T>
Row LapackCase<T>::potrs_batched(std::size_t columns) const {
  // One vector's residual is mostly chance. So single columns cycle through 16 vectors, which are
  // judged together.
  const std::size_t judged = columns == 1 ? std::min<std::size_t>(batch_, 16) : columns;
  const Matrix b = matrix::random_matrix<T>(n_, judged, 2);
  const auto by_columns = repeated(transposed(b), n_ * columns);
  const auto by_rows = repeated(columns == 1 ? transposed(b) : b, n_ * columns);
  const auto work = context_.allocate<T>(by_rows.size());
  const auto u = pointers_to(factors_);
  const auto x = pointers_to(work);
  const View<T> solutions =
      work.subview((work.size() / b.values.size() - 1) * b.values.size(), b.values.size());
  const auto columns_error = [&] {
    return product_residual<T>(a_, {last_of(solutions, judged, n_), true}, &b);
  };
  const auto rows_error = [&] {
    return columns == 1 ? columns_error()
                        : product_residual<T>(a_, last_of(solutions, n_, judged), &b);
  };

  // The peers may take the right-hand sides in either layout.
  const auto two_sweeps = [&](TrsmShape shape) {
    return [&, shape]() mutable {
      for (const bool is_forward : {true, false}) {
        shape.transpose_a = is_forward == (shape.side == TrsmSide::left);
        cublas_.trsm_batched<T>(shape, u.data(), x.data());
      }
    };
  };
  std::vector<Way> peers{
      {"trsmBatched twice", by_rows, two_sweeps({n_, columns, batch_}), rows_error},
      {"trsmBatched twice", by_columns, two_sweeps({columns, n_, batch_, TrsmSide::right}),
       columns_error}};
  if (columns == 1)
    peers.push_back({"potrsBatched", by_columns, [&] { cusolver_.solve_batch(u, x); }, rows_error});
  const auto loop = [&] {
    for (std::size_t i = 0; i < batch_; ++i)
      cusolver_.solve(factors_.data() + i * n_ * n_, work.data() + i * n_ * columns, columns);
  };
  if (may_loop()) peers.push_back({"potrs in a loop", by_columns, loop, columns_error});
  const auto ours = [&] { lapack_.potrs({n_, columns, batch_}, factors_, work); };
  Row row = contest(batch_name("potrs"), work, {"", by_rows, ours, rows_error}, peers);
  row.labels["columns"] = std::to_string(columns);
  return row;
}

template <Real T>
Row LapackCase<T>::trsm(TrsmSide side, bool transpose_a) const {
  const TrsmShape shape{.m = n_, .n = n_, .side = side, .transpose_a = transpose_a};
  const View<T> factor = factors_.subview(0, n_ * n_);
  const Matrix u = last_of(factor, n_, n_);
  const Matrix b = matrix::random_matrix<T>(n_, n_, 2);
  const auto input = context_.upload(b.values);
  const auto work = context_.allocate<T>(n_ * n_);
  const auto error = [&] {
    const Matrix x = last_of<T>(work, n_, n_);
    return side == TrsmSide::left ? product_residual<T>({u, transpose_a}, x, &b)
                                  : product_residual<T>(x, {u, transpose_a}, &b);
  };
  Row row =
      contest(support::format("trsm {}", n_), work,
              {"", input, [&] { lapack_.trsm(shape, factor, work); }, error},
              {{"cuBLAS", input, [&] { cublas_.trsm(shape, factor.data(), work.data()); }, error}});
  row.labels["side"] = side == TrsmSide::left ? "left" : "right";
  row.labels["transpose"] = transpose_a ? "T" : "N";
  return row;
}

template <Real T>
Row LapackCase<T>::syrk(bool transpose_a) const {
  const SyrkShape shape{.n = n_, .k = n_, .transpose_a = transpose_a};
  const Matrix values = matrix::random_matrix<T>(n_, n_, 2);
  const auto a = context_.upload(values.values);
  const auto work = context_.allocate<T>(n_ * n_);
  const auto error = [&] {
    const Matrix c = symmetric(last_of<T>(work, n_, n_));
    return product_residual<T>({values, transpose_a}, {values, !transpose_a}, &c);
  };
  Row row = contest(support::format("syrk {}", n_), work,
                    {"", a, [&] { lapack_.syrk(shape, a, work); }, error},
                    {{"cuBLAS", a, [&] { cublas_.syrk(shape, a.data(), work.data()); }, error}});
  row.labels["transpose"] = transpose_a ? "T" : "N";
  row.labels["data"] = "signed";
  return row;
}

template <Real T>
Row LapackCase<T>::potri() const {
  const View<T> factor = factors_.subview(0, n_ * n_);
  const auto work = context_.allocate<T>(n_ * n_);
  const auto error = [&] {
    return product_residual<T>(a_, symmetric(last_of<T>(work, n_, n_)), nullptr);
  };
  return contest(support::format("potri {}", n_), work,
                 {"", factor, [&] { lapack_.potri({n_}, work); }, error},
                 {{"cuSOLVER", factor, [&] { cusolver_.invert(work.data()); }, error}});
}

template <Real T>
Row LapackCase<T>::posv_mixed() const
  requires std::same_as<T, double>
{
  // Both sides work in place, on A with b after it.
  const Matrix b = matrix::random_matrix<T>(n_, 1, 2);
  const auto input = context_.allocate<T>(n_ * n_ + n_);
  input.subview(0, n_ * n_).copy_from(matrices_.subview(0, n_ * n_));
  input.subview(n_ * n_).upload(b.values);
  const auto work = context_.allocate<T>(input.size());
  const View<T> a = work.subview(0, n_ * n_);
  const View<T> x = work.subview(n_ * n_);
  const auto error = [&] { return product_residual<T>(a_, last_of(x, n_, 1), &b); };
  PosvMixedResult result;
  const auto direct = [&] {
    cusolver_.factor(a.data());
    cusolver_.solve(a.data(), x.data(), 1);
  };
  Row row = contest(support::format("posv-mixed {}", n_), work,
                    {"", input, [&] { result = lapack_.posv_mixed({n_}, a, x); }, error},
                    {{"dpotrf and dpotrs", input, direct, error}});
  row.labels["factor"] = result.refined ? "f32" : "f64";
  row.figures["steps"] = static_cast<double>(result.steps);
  return row;
}

template matrix::Matrix<float> trial_matrix(const Context&, const matrix::TrialKind<float>&,
                                            std::size_t);
template matrix::Matrix<double> trial_matrix(const Context&, const matrix::TrialKind<double>&,
                                             std::size_t);
template class LapackCase<float>;
template class LapackCase<double>;

}  // namespace ptxrt::bench
