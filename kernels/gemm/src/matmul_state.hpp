// A Matmul without its element type.
#pragma once

#include "device_call.hpp"
#include "out_of_core.hpp"

namespace ptxrt::ops::gemm {

class MatmulState {
 public:
  MatmulState(std::shared_ptr<Planner> planner, const MatmulShape& shape,
              const MatmulBatch& batch = {});

  void queue(const DeviceMatrices& matrices, const MatmulCall& call) {
    queue_product(*planner_, product_, workspace_, matrices, call);
  }

  /// Computes a product in host memory, and waits for it.
  void run(const HostMatrices& matrices, const MatmulCall& call);

  [[nodiscard]] const LoadedPlan& plan() const { return *product_.plan; }

 private:
  std::shared_ptr<Planner> planner_;
  PlannedProduct product_;
  Workspace workspace_;

  support::Mutex out_of_core_mutex_;
  std::optional<OutOfCoreGemm> out_of_core_;  ///< Made at the first call on host memory.
};

}  // namespace ptxrt::ops::gemm
