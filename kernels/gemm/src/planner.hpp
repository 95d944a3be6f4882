// GEMM as an operation: which variants the options allow, how they are ranked, and what tunes them.
#pragma once

#include "common/planner.hpp"
#include "gemm/batch_class.hpp"
#include "plan.hpp"

namespace ptxrt::ops::gemm {

/// The planner for one context, type, set of options, class of batches and part of C. It is
/// thread-safe.
class Planner : public BasicPlanner<GemmDesc, Launcher> {
 public:
  Planner(const Context& context, DataType type, const MatmulOptions& options,
          BatchClass batch_class = {}, Part part = Part::whole);

  std::shared_ptr<const LoadedPlan> plan_for(const MatmulShape& shape,
                                             const MatmulBatch& batch = {}) {
    return plan(describe(type(), shape, options_.max_workspace_bytes, batch, part_));
  }

  /// Tunes on random matrices.
  TuneReport tune_for(const MatmulShape& shape, const MatmulBatch& batch, TuneOptions options);

  [[nodiscard]] const MatmulOptions& options() const { return options_; }

 private:
  MatmulOptions options_;
  Part part_;
};

}  // namespace ptxrt::ops::gemm
