#include <algorithm>

#include "product.hpp"

namespace ptxrt {

class Blas::State {
 public:
  State(Context context, MatmulOptions options)
      : context_(std::move(context)), options_(std::move(options)) {}

  /// Made on first use, since the options may suit one type alone.
  std::shared_ptr<gemm::Planner> planner(std::size_t real_bytes) {
    const std::lock_guard lock(mutex_);
    auto& planner = planners_[real_bytes];
    if (!planner) planner = std::make_shared<gemm::Planner>(context_, real_bytes, options_);
    return planner;
  }

  void enqueue(std::size_t real_bytes, const MatmulShape& shape, const gemm::OnDevice& matrices,
               const MatmulCall& call) {
    gemm::require_valid(shape);
    const auto chooser = planner(real_bytes);
    const auto prepared = chooser->prepare(gemm::extent_of(shape));
    workspace_.enqueue(*chooser, *prepared, shape, matrices, call);
  }

  TuningResults tuning() {
    const std::lock_guard lock(mutex_);
    TuningResults all = options_.tuning;
    for (const auto& [real_bytes, planner] : planners_) {
      // Each family has a copy of all that was given, which must not undo the other's tuning.
      const TuningResults its_own = planner->family().tuning();
      for (const TuningWinner& winner : its_own.winners()) {
        if (std::ranges::count(options_.tuning.winners(), winner) == 0) all.add(winner);
      }
    }
    return all;
  }

 private:
  Context context_;
  MatmulOptions options_;
  support::Mutex mutex_;
  std::map<std::size_t, std::shared_ptr<gemm::Planner>> planners_;
  gemm::Workspace workspace_;
};

Blas::Blas(const Context& context, const MatmulOptions& options)
    : state_(std::make_shared<State>(context, options)) {}

void Blas::matmul(const MatmulShape& shape, const View<const float>& a, const View<const float>& b,
                  const View<float>& c, const MatmulCall& call) const {
  state_->enqueue(sizeof(float), shape, {a, b, c}, call);
}

void Blas::matmul(const MatmulShape& shape, const View<const double>& a,
                  const View<const double>& b, const View<double>& c,
                  const MatmulCall& call) const {
  state_->enqueue(sizeof(double), shape, {a, b, c}, call);
}

template <Real T>
Matmul<T> Blas::plan(const MatmulShape& shape) const {
  return Matmul<T>(std::make_shared<gemm::Product>(state_->planner(sizeof(T)), shape));
}

template <Real T>
std::vector<Variant> Blas::variants() const {
  return state_->planner(sizeof(T))->family().variants();
}

template <Real T>
TuneReport Blas::tune(const MatmulShape& shape, const TuneOptions& options) const {
  gemm::require_valid(shape);
  return state_->planner(sizeof(T))->tune(shape, options);
}

TuningResults Blas::tuning() const { return state_->tuning(); }

template Matmul<float> Blas::plan(const MatmulShape&) const;
template Matmul<double> Blas::plan(const MatmulShape&) const;
template std::vector<Variant> Blas::variants<float>() const;
template std::vector<Variant> Blas::variants<double>() const;
template TuneReport Blas::tune<float>(const MatmulShape&, const TuneOptions&) const;
template TuneReport Blas::tune<double>(const MatmulShape&, const TuneOptions&) const;

}  // namespace ptxrt
