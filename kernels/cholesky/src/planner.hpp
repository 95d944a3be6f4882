// Cholesky as an operation: which variants the options allow, and what tunes them.
#pragma once

#include "common/planner.hpp"
#include "plan.hpp"
#include "ptxrt/kernels/cholesky.hpp"

namespace ptxrt::ops::potrf {

/// The planner for one context, type and set of options. Any thread may use it.
class Planner : public BasicPlanner<CholeskyDesc, Launcher> {
 public:
  Planner(const Context& context, DataType type, const CholeskyOptions& options);

  /// Tunes on a random positive-definite matrix with this layout.
  TuneReport tune_for(const MatrixLayout& matrix, TuneOptions options);
};

}  // namespace ptxrt::ops::potrf
