#include <cmath>

#include "family.hpp"
#include "host/variants.hpp"
#include "solver.hpp"
#include "support/fork.hpp"

namespace ptxrt {
namespace potrf {

/// The state of a Cholesky, apart from its type.
class Factorisation {
 public:
  Factorisation(const Context& its_context, const CholeskyShape& its_shape, Size real_bytes,
                const CholeskyOptions& options)
      : context(its_context),
        stored(
            checked({its_shape.n, its_shape.n, its_shape.lda != 0 ? its_shape.lda : its_shape.n})),
        job{std::max<Size>(stored.rows, 1), std::max<Size>(stored.pitch, 1), real_bytes,
            context.device()},
        family(make_family(context, job, options)),
        selection(family.best(job.n)),
        plan(plan_of(job, selection.variant())),
        has_pitch_(its_shape.lda != 0),
        jit_(options.jit),
        enqueue_(plan.bind(selection.module())),
        workspace_(context.zeros<std::byte>(plan.workspace_bytes)) {}

  /// Throws unless `matrix` will do for A or U.
  dense::Stored place(char name, const View<const std::byte>& matrix) const {
    context.require_owns(matrix, name == 'A' ? "cholesky: A" : "cholesky: U");
    return placed({"cholesky", name, "lda"}, stored, has_pitch_, job.real_bytes,
                  dense::Given::of(matrix));
  }

  void factor(const View<std::byte>& a, const Stream& stream) {
    if (place('A', a).count() == 0) return;
    const std::lock_guard lock(queueing_);
    enqueue_(a, workspace_, stream);
  }

  void solve(const View<const std::byte>& u, const View<std::byte>& b,
             const CholeskySolveShape& shape, const Stream& stream) {
    constexpr dense::Names names{"cholesky", 'B', "ldb"};
    const dense::Stored sides{stored.rows, shape.columns,
                              shape.ldb != 0 ? shape.ldb : shape.columns};
    require_valid(names, sides);
    context.require_owns(b, "cholesky: B");
    if (overlap(place('U', u),
                placed(names, sides, shape.ldb != 0, job.real_bytes, dense::Given::of(b))))
      throw Error(ErrorKind::usage, "cholesky: B overlaps U; give it memory of its own");
    if (sides.count() == 0) return;
    const std::lock_guard lock(queueing_);
    if (!solver_) solver_.emplace(context, job, jit_);
    (*solver_)(u, b, sides, stream);
  }

  Context context;
  dense::Stored stored;
  Job job;
  KernelFamily family;
  Selection selection;
  Plan plan;

 private:
  static dense::Stored checked(const dense::Stored& matrix) {
    require_valid({"cholesky", 'A', "lda"}, matrix);
    return matrix;
  }

  bool has_pitch_;
  LoadOptions jit_;
  Enqueue enqueue_;
  support::Mutex
      queueing_;  ///< So that threads which share a stream do not interleave their launches.
  Buffer<std::byte> workspace_;  ///< Zeroed, since the update reads padding that nothing writes.
  std::optional<Solver> solver_;
};

}  // namespace potrf

std::string_view to_string(CholeskyKernel kernel) {
  constexpr std::array<std::string_view, 4> names{"auto", "blocked", "per-column", "single-block"};
  return names.at(static_cast<std::size_t>(kernel));
}

template <Real T>
Cholesky<T>::Cholesky(const Context& context, const CholeskyShape& shape,
                      const CholeskyOptions& options)
    : state_(std::make_shared<potrf::Factorisation>(context, shape, sizeof(T), options)) {}

template <Real T>
void Cholesky<T>::operator()(const View<T>& a, const Stream& stream) const {
  state_->factor(a.template as<std::byte>(), stream);
}

template <Real T>
CholeskyResult Cholesky<T>::result(const View<const T>& u, const Stream& stream) const {
  if (state_->place('U', u.template as<const std::byte>()).count() == 0) return {};
  std::vector<T> diagonal(state_->job.n);
  const Stream queue = stream.native() != nullptr ? stream : state_->context.default_stream();
  u.download_2d_async(diagonal, {diagonal.size(), 1, state_->job.pitch + 1}, queue);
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
  return potrf::kernel_of(state_->selection.variant());
}

template <Real T>
std::string Cholesky<T>::name() const {
  return name_of(state_->job, state_->selection.variant());
}

template <Real T>
const Selection& Cholesky<T>::selection() const {
  return state_->selection;
}

template <Real T>
std::size_t Cholesky<T>::workspace_bytes() const {
  return state_->plan.workspace_bytes;
}

template <Real T>
std::vector<Variant> Cholesky<T>::variants() const {
  return state_->family.variants();
}

template <Real T>
TuneReport Cholesky<T>::tune(const TuneOptions& options) const {
  const potrf::Job& job = state_->job;
  if (state_->stored.count() == 0)
    throw Error(ErrorKind::usage, "cholesky: an empty matrix cannot be tuned");
  // No element of its factor is near zero, so that variants can be compared element by element.
  std::vector<T> values = dense::random_values<T>(state_->stored.reach());
  for (T& value : values) value = (3 + value) / 4;
  for (std::size_t i = 0; i < job.n; ++i) values[i * (job.pitch + 1)] = static_cast<T>(4 * job.n);
  const Buffer<T> a = state_->context.upload(values);
  TuneOptions checked = options;
  checked.in_outs.emplace_back(a);

  // A variant's first run is not timed, so that is when it is prepared.
  Variant current;
  potrf::Enqueue enqueue;
  Buffer<std::byte> workspace;
  const auto run = [&](const Selection& selection) {
    if (current != selection.variant()) {
      const potrf::Plan plan = plan_of(job, current = selection.variant());
      enqueue = plan.bind(selection.module());
      workspace = {};
      workspace = state_->context.zeros<std::byte>(plan.workspace_bytes);
    }
    enqueue(a.template as<std::byte>(), workspace, {});
  };
  return state_->family.tune(job.n, run, checked);
}

template <Real T>
TuningResults Cholesky<T>::tuning() const {
  return state_->family.tuning();
}

template class Cholesky<float>;
template class Cholesky<double>;

}  // namespace ptxrt
