// Blas: products of any shape and type.
#include "device_call.hpp"
#include "matmul_state.hpp"

namespace ptxrt {

class Blas::State {
 public:
  State(const Context& context, const MatmulOptions& options)
      : context_(context), options_(options), workspace_(context, options.allocate_workspace) {}

  /// A type's planner is made on first use, because the options may suit only one type.
  std::shared_ptr<ops::gemm::Planner> planner(ops::DataType type) {
    const std::lock_guard lock(mutex_);
    if (const auto found = planners_.find(type); found != planners_.end()) return found->second;
    auto made = std::make_shared<ops::gemm::Planner>(context_, type, options_);
    return planners_.emplace(type, std::move(made)).first->second;
  }

  void queue(ops::DataType type, const MatmulShape& shape,
             const ops::gemm::DeviceMatrices& matrices, const MatmulCall& call) {
    ops::gemm::validate(shape);
    const auto for_type = planner(type);
    const ops::gemm::ShapePlans plans(*for_type, shape);
    queue_product(*for_type, plans, workspace_, shape, matrices, call);
  }

  TuningResults tuning() {
    const std::lock_guard lock(mutex_);
    TuningResults all = options_.tuning;
    for (const auto& [type, for_type] : planners_) {
      // Each planner has a copy of the given results, which must not undo another planner's tuning.
      const TuningResults own = for_type->tuning();
      for (const TuningWinner& winner : own.winners()) {
        if (std::ranges::count(options_.tuning.winners(), winner) == 0) all.add(winner);
      }
    }
    return all;
  }

 private:
  Context context_;
  MatmulOptions options_;
  support::Mutex mutex_;
  std::map<ops::DataType, std::shared_ptr<ops::gemm::Planner>> planners_;
  ops::Workspace workspace_;
};

Blas::Blas(const Context& context, const MatmulOptions& options)
    : state_(std::make_shared<State>(context, options)) {}

void Blas::matmul(const MatmulShape& shape, const View<const float>& a, const View<const float>& b,
                  const View<float>& c, const MatmulCall& call) const {
  state_->queue(ops::DataType::f32, shape, {a, b, c}, call);
}

void Blas::matmul(const MatmulShape& shape, const View<const double>& a,
                  const View<const double>& b, const View<double>& c,
                  const MatmulCall& call) const {
  state_->queue(ops::DataType::f64, shape, {a, b, c}, call);
}

template <Real T>
Matmul<T> Blas::plan(const MatmulShape& shape) const {
  return Matmul<T>(
      std::make_shared<ops::gemm::MatmulState>(state_->planner(ops::data_type_of<T>), shape));
}

template <Real T>
std::vector<Variant> Blas::variants() const {
  return state_->planner(ops::data_type_of<T>)->variants();
}

template <Real T>
TuneReport Blas::tune(const MatmulShape& shape, const TuneOptions& options) const {
  ops::gemm::validate(shape);
  return state_->planner(ops::data_type_of<T>)->tune_for(shape, options);
}

TuningResults Blas::tuning() const { return state_->tuning(); }

template Matmul<float> Blas::plan(const MatmulShape&) const;
template Matmul<double> Blas::plan(const MatmulShape&) const;
template std::vector<Variant> Blas::variants<float>() const;
template std::vector<Variant> Blas::variants<double>() const;
template TuneReport Blas::tune<float>(const MatmulShape&, const TuneOptions&) const;
template TuneReport Blas::tune<double>(const MatmulShape&, const TuneOptions&) const;

}  // namespace ptxrt
