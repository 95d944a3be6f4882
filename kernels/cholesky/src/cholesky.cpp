// Cholesky: the factorisations and solves of one shape.
#include <cmath>

#include "manifest.hpp"
#include "planner.hpp"
#include "substitution.hpp"

namespace ptxrt {
namespace ops::potrf {

/// A Cholesky without its element type.
class CholeskyState {
 public:
  CholeskyState(const Context& context, const CholeskyShape& shape, DataType type,
                const CholeskyOptions& options)
      : layout(validated({shape.n, shape.n, shape.lda != 0 ? shape.lda : shape.n})),
        planner(context, type, options),
        plan(planner.plan(describe(type, layout))),
        has_pitch_(shape.lda != 0),
        workspace_(context),
        kernels_(context, type, options.jit),
        substitution_(kernels_, solve_scratch_bytes) {
    workspace_.reserve(plan->workspace);
  }

  /// The layout in bytes of A or U, as `name` says. Throws unless `memory` can hold the matrix.
  MatrixLayout locate_in(char name, const View<const std::byte>& memory) const {
    planner.context().require_owns(memory, name == 'A' ? "cholesky: A" : "cholesky: U");
    return locate({"cholesky", name, "lda"}, layout, has_pitch_, planner.type(),
                  ByteRange::of(memory));
  }

  void factor(const View<std::byte>& a, const Stream& stream) {
    if (locate_in('A', a).count() == 0) return;
    workspace_.use(plan->workspace, {},
                   [&](const View<std::byte>& scratch) { plan->launch(a, scratch, stream); });
  }

  void solve(const View<const std::byte>& u, const View<std::byte>& b,
             const CholeskySolveShape& shape, const Stream& stream) {
    constexpr ErrorLabels labels{"cholesky", 'B', "ldb"};
    const MatrixLayout rhs{layout.rows, shape.columns, shape.ldb != 0 ? shape.ldb : shape.columns};
    validate(labels, rhs);
    planner.context().require_owns(b, "cholesky: B");
    if (overlap(locate_in('U', u),
                locate(labels, rhs, shape.ldb != 0, planner.type(), ByteRange::of(b))))
      throw Error(ErrorKind::usage, "cholesky: B overlaps U; give it memory of its own");
    if (rhs.count() == 0) return;
    const std::lock_guard lock(solver_mutex_);
    substitution_.prepare(layout.rows);
    const Operand factor{planner.type(), View<std::byte>(u.region()), layout.pitch};
    substitution_({rhs.rows, rhs.columns, 1, factor, {planner.type(), b, rhs.pitch}, Sweep::both},
                  stream);
  }

  MatrixLayout layout;
  Planner planner;
  std::shared_ptr<const LoadedPlan> plan;

 private:
  static constexpr Size solve_scratch_bytes = Size{4} << 20U;

  static MatrixLayout validated(const MatrixLayout& matrix) {
    validate({"cholesky", 'A', "lda"}, matrix);
    return matrix;
  }

  bool has_pitch_;
  Workspace workspace_;

  /// Guards the members below, and keeps threads that share a stream from interleaving the launches
  /// of their solves.
  support::Mutex solver_mutex_;
  KernelSet kernels_;
  Substitution substitution_;
};

}  // namespace ops::potrf

std::string_view to_string(CholeskyKernel kernel) {
  constexpr std::array<std::string_view, 4> names{"auto", "blocked", "per-column", "single-block"};
  return names.at(static_cast<std::size_t>(kernel));
}

template <Real T>
Cholesky<T>::Cholesky(const Context& context, const CholeskyShape& shape,
                      const CholeskyOptions& options)
    : state_(std::make_shared<ops::potrf::CholeskyState>(context, shape, ops::data_type_of<T>,
                                                         options)) {}

template <Real T>
void Cholesky<T>::operator()(const View<T>& a, const Stream& stream) const {
  state_->factor(a.template as<std::byte>(), stream);
}

template <Real T>
CholeskyResult Cholesky<T>::result(const View<const T>& u, const Stream& stream) const {
  if (state_->locate_in('U', u.template as<const std::byte>()).count() == 0) return {};
  std::vector<T> diagonal(state_->layout.rows);
  const Stream queue =
      stream.native() != nullptr ? stream : state_->planner.context().default_stream();
  u.download_2d_async(diagonal, {diagonal.size(), 1, state_->layout.pitch + 1}, queue);
  queue.synchronize();
  long double sum = 0;
  for (std::size_t i = 0; i < diagonal.size(); ++i) {
    if (!(diagonal[i] > 0 && std::isfinite(diagonal[i]))) return {i + 1, NAN};
    sum += std::log(double{diagonal[i]});
  }
  return {.log_determinant = static_cast<double>(2 * sum)};
}

template <Real T>
void Cholesky<T>::solve(const View<const T>& u, const View<T>& b, const CholeskySolveShape& shape,
                        const Stream& stream) const {
  state_->solve(u.template as<const std::byte>(), b.template as<std::byte>(), shape, stream);
}

template <Real T>
CholeskyKernel Cholesky<T>::kernel() const {
  return ops::potrf::kernel_of(selection().variant()).kind;
}

template <Real T>
std::string Cholesky<T>::name() const {
  return state_->plan->name;
}

template <Real T>
const Selection& Cholesky<T>::selection() const {
  return state_->plan->selection;
}

template <Real T>
std::size_t Cholesky<T>::workspace_bytes() const {
  return state_->plan->workspace.bytes;
}

template <Real T>
std::vector<Variant> Cholesky<T>::variants() const {
  return state_->planner.variants();
}

template <Real T>
TuneReport Cholesky<T>::tune(const TuneOptions& options) const {
  return state_->planner.tune_for(state_->layout, options);
}

template <Real T>
TuningResults Cholesky<T>::tuning() const {
  return state_->planner.tuning();
}

template class Cholesky<float>;
template class Cholesky<double>;

}  // namespace ptxrt
