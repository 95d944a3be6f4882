// Lapack: checks each call, and puts it in the form that the routines in lapack/ take.
#include "lapack/checks.hpp"
#include "lapack/state.hpp"
#include "support/format.hpp"

namespace ptxrt {
namespace ops::potrf {
namespace {

/// The hand-offs and counters of one launch of a substitution.
constexpr Size substitution_scratch_bytes = Size{32} << 20U;

template <class T>
void require_one_matrix(const CallChecker& checker, const PotrsShape& shape,
                        const LapackMatrix<T>& a, const LapackMatrix<double>& b) {
  if (shape.batch != 1 || a.is_pointer_array() || b.is_pointer_array())
    checker.refuse("it takes one matrix; for a batch, use potrf() and potrs()");
}

}  // namespace

LapackState::LapackState(const Context& context, DataType type, const LapackOptions& options)
    : options_(options),
      kernels_(context, type, options.jit),
      substitution_(kernels_, substitution_scratch_bytes),
      products_(context, {.jit = options.jit}),
      factoring_(context),
      saved_(context),
      matrices_(context) {}

std::unique_lock<support::Mutex> LapackState::begin_call(const Stream& stream) {
  std::unique_lock lock(mutex_);
  stream_ = stream;
  return lock;
}

}  // namespace ops::potrf

template <Real T>
Lapack<T>::Lapack(const Context& context, const LapackOptions& options)
    : state_(std::make_shared<ops::potrf::LapackState>(context, ops::data_type_of<T>, options)) {}

template <Real T>
void Lapack<T>::potrf(const PotrfShape& shape, const LapackMatrix<T>& a,
                      const PotrfCall& call) const {
  ops::potrf::CallChecker checker(state_->context(), "potrf", shape.batch);
  const auto matrices = checker.triangles('A', a, shape.n, shape.uplo);
  checker.per_matrix("failed_pivots", call.failed_pivots);
  checker.per_matrix("log_determinants", call.log_determinants);
  if (shape.n == 0 || shape.batch == 0) {
    call.failed_pivots.fill(0, call.stream);
    return call.log_determinants.fill(0, call.stream);
  }
  const auto lock = state_->begin_call(call.stream);
  state_->potrf(matrices, shape.other, call);
}

template <Real T>
void Lapack<T>::potrs(const PotrsShape& shape, const LapackMatrix<const T>& factor,
                      const LapackMatrix<T>& b, const Stream& stream) const {
  ops::potrf::CallChecker checker(state_->context(), "potrs", shape.batch);
  const auto u = checker.triangles('A', factor, shape.n, shape.uplo).u;
  const auto sides = checker.general('B', b, shape.n, shape.columns, shape.transpose_b);
  if (shape.n == 0 || shape.columns == 0 || shape.batch == 0) return;
  const auto lock = state_->begin_call(stream);
  state_->trsm({shape.n, shape.columns, shape.batch, u, sides, ops::potrf::Sweep::both});
}

template <Real T>
void Lapack<T>::potri(const PotrfShape& shape, const LapackMatrix<T>& factor,
                      const Stream& stream) const {
  ops::potrf::CallChecker checker(state_->context(), "potri", shape.batch);
  const auto matrices = checker.triangles('A', factor, shape.n, shape.uplo);
  if (shape.n == 0 || shape.batch == 0) return;
  const auto lock = state_->begin_call(stream);
  state_->potri(matrices, shape.other);
}

template <Real T>
void Lapack<T>::trsm(const TrsmShape& shape, const LapackMatrix<const T>& a,
                     const LapackMatrix<T>& b, const TrsmCall& call) const {
  using ops::potrf::Sweep;
  // On the right, X op(A) = B is solved as op(A)ᵀ Xᵀ = Bᵀ.
  const bool is_right = shape.side == TrsmSide::right;
  const auto [order, columns] =
      is_right ? std::pair(shape.n, shape.m) : std::pair(shape.m, shape.n);
  const bool is_lower = ((shape.uplo == Uplo::lower) != shape.transpose_a) != is_right;

  ops::potrf::CallChecker checker(state_->context(), "trsm", shape.batch);
  const auto u = checker.triangles('A', a, order, shape.uplo).u;
  const auto sides = checker.general('B', b, order, columns, is_right);
  if (order == 0 || columns == 0 || shape.batch == 0) return;
  const auto lock = state_->begin_call(call.stream);
  state_->trsm({order, columns, shape.batch, u, sides, is_lower ? Sweep::forward : Sweep::backward,
                shape.unit_diagonal},
               call.alpha);
}

template <Real T>
void Lapack<T>::syrk(const SyrkShape& shape, const LapackMatrix<const T>& a,
                     const LapackMatrix<T>& c, const SyrkCall& call) const {
  ops::potrf::CallChecker checker(state_->context(), "syrk", shape.batch);
  const auto factors = checker.general('A', a, shape.n, shape.k, shape.transpose_a);
  const auto result = checker.triangles('C', c, shape.n, shape.uplo);
  if (shape.n == 0 || shape.batch == 0) return;
  const auto lock = state_->begin_call(call.stream);
  state_->syrk(result, factors, shape.k, call, shape.other);
  state_->finish_other(result, shape.other);
}

template <Real T>
PosvMixedResult Lapack<T>::posv_mixed(const PotrsShape& shape, const LapackMatrix<T>& a,
                                      const LapackMatrix<T>& b, const Stream& stream) const
  requires std::same_as<T, double>
{
  ops::potrf::CallChecker checker(state_->context(), "posv_mixed", shape.batch);
  ops::potrf::require_one_matrix(checker, shape, a, b);
  const auto matrix = checker.triangles('A', a, shape.n, shape.uplo);
  const auto sides = checker.general('B', b, shape.n, shape.columns, shape.transpose_b);
  if (shape.n == 0 || shape.columns == 0) return {.refined = true};
  const Stream queue = stream.native() != nullptr ? stream : state_->context().default_stream();
  sides.memory.region().require_no_capture();
  const auto lock = state_->begin_call(queue);
  const PosvMixedResult result = state_->posv_mixed(matrix, sides, shape.columns);
  queue.synchronize();
  return result;
}

template <Real T>
void Lapack<T>::posv_mixed_async(const PotrsShape& shape, const LapackMatrix<const T>& a,
                                 const LapackMatrix<T>& b, const PosvMixedCall& call) const
  requires std::same_as<T, double>
{
  using ops::potrf::max_refined_columns;
  ops::potrf::CallChecker checker(state_->context(), "posv_mixed_async", shape.batch);
  ops::potrf::require_one_matrix(checker, shape, a, b);
  if (shape.columns > max_refined_columns) {
    checker.refuse(support::format("B has {} columns, but the limit is {}; use potrf() and potrs()",
                                   shape.columns, max_refined_columns));
  }
  if (call.refined.empty())
    checker.refuse("refined is empty, but needs an element: it tells whether B has been solved");
  if (call.max_steps == 0) checker.refuse("max_steps is 0, but must be at least 1");
  const auto matrix = checker.triangles('A', a, shape.n, shape.uplo);
  const auto sides = checker.general('B', b, shape.n, shape.columns, shape.transpose_b);
  checker.per_matrix("refined", call.refined);
  checker.per_matrix("steps", call.steps);
  checker.per_matrix("failed_pivot", call.failed_pivot);
  if (shape.n == 0 || shape.columns == 0) {
    call.refined.fill(1, call.stream);
    call.steps.fill(0, call.stream);
    return call.failed_pivot.fill(0, call.stream);
  }
  const auto lock = state_->begin_call(call.stream);
  state_->posv_mixed_async(matrix, sides, shape.columns, call);
}

template class Lapack<float>;
template class Lapack<double>;

}  // namespace ptxrt
