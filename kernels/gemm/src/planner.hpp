// GEMM as an operation: which variants the options allow, how they are ranked, and what tunes them.
#pragma once

#include "common/planner.hpp"
#include "plan.hpp"

namespace ptxrt::ops::gemm {

/// The planner for one context, type and set of options. It is thread-safe.
class Planner : public BasicPlanner<GemmDesc, Launcher> {
 public:
  Planner(const Context& context, DataType type, const MatmulOptions& options);

  /// Tunes on random matrices.
  TuneReport tune_for(const MatmulShape& shape, TuneOptions options);

  [[nodiscard]] const MatmulOptions& options() const { return options_; }

 private:
  MatmulOptions options_;
};

/// One shape's plans for every alignment of A and B, so that a later call never has to plan. They
/// share one variant, which a later tuning does not change.
class ShapePlans {
 public:
  ShapePlans(Planner& planner, const MatmulShape& shape);

  [[nodiscard]] const LoadedPlan& for_addresses(std::uint64_t a, std::uint64_t b) const;
  [[nodiscard]] const LoadedPlan& aligned() const { return for_addresses(0, 0); }

  /// Enough for any of the plans.
  [[nodiscard]] Size workspace_bytes() const;

 private:
  std::array<std::shared_ptr<const LoadedPlan>, 4> plans_;
};

}  // namespace ptxrt::ops::gemm
