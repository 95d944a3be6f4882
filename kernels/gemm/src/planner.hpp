// GEMM as an operation: which variants the options allow, how they are ranked, and what tunes them.
#pragma once

#include "common/planner.hpp"
#include "plan.hpp"

namespace ptxrt::ops::gemm {

/// The planner for one context, type and set of options. Any thread may use it.
class Planner : public BasicPlanner<GemmDesc, Launcher> {
 public:
  Planner(const Context& context, DataType type, const MatmulOptions& options);

  /// The plan for a shape whose A and B are at these addresses.
  std::shared_ptr<const LoadedPlan> plan_for(const MatmulShape& shape, std::uint64_t a_address,
                                             std::uint64_t b_address);

  /// Tunes on random matrices.
  TuneReport tune_for(const MatmulShape& shape, TuneOptions options);

  [[nodiscard]] const MatmulOptions& options() const { return options_; }

 private:
  MatmulOptions options_;
};

/// One shape's plans for every alignment of A and B, so that a later call never has to plan. A
/// later tuning does not change them.
class ShapePlans {
 public:
  ShapePlans(Planner& planner, const MatmulShape& shape);

  [[nodiscard]] const LoadedPlan& for_addresses(std::uint64_t a, std::uint64_t b) const;
  [[nodiscard]] const LoadedPlan& aligned() const { return for_addresses(0, 0); }

  /// Enough for any of the plans.
  [[nodiscard]] Size workspace_bytes() const { return workspace_bytes_; }

 private:
  std::array<std::array<std::shared_ptr<const LoadedPlan>, 2>, 2> plans_;
  Size workspace_bytes_ = 0;
};

}  // namespace ptxrt::ops::gemm
