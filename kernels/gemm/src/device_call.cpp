#include "device_call.hpp"

namespace ptxrt::ops::gemm {
namespace {

void validate_workspace(const LoadedPlan& plan, const View<std::byte>& workspace) {
  if (workspace.size() < plan.workspace.bytes) {
    throw Error(ErrorKind::usage,
                support::format("matmul: the call's workspace has {} bytes, but {} needs {}",
                                workspace.size(), plan.name, plan.workspace.bytes));
  }
  if (workspace.address() % vector_bytes != 0) {
    throw Error(ErrorKind::usage,
                support::format("matmul: the workspace at {:#x} is not aligned to {} bytes",
                                workspace.address(), vector_bytes));
  }
}

}  // namespace

void queue_product(const Planner& planner, const PlannedProduct& product, Workspace& workspace,
                   const DeviceMatrices& matrices, const MatmulCall& call) {
  const LoadedPlan& plan = *product.plan;
  workspace.use(plan.workspace, call.workspace, [&](const View<std::byte>& scratch) {
    const auto& [a, b, c, are_pointers] = matrices;
    const std::array ranges{ByteRange::of(a), ByteRange::of(b), ByteRange::of(c)};
    GemmParams params = params_of(product.shape, call.alpha, call.beta, product.batch);
    if (are_pointers) {
      validate_pointers(product.batch, ranges);
      params.batch.a = params.batch.b = params.batch.c = {.stride = 1, .is_indirect = true};
    } else {
      validate_memory(product.shape, product.batch, planner.type(), ranges, ByteRange::of(scratch));
    }
    if (params.m == 0 || params.n == 0 || params.batch.count == 0) return;
    planner.context().require_owns(a, "matmul: A");
    planner.context().require_owns(b, "matmul: B");
    planner.context().require_owns(c, "matmul: C");
    planner.context().require_owns(scratch, "matmul: the workspace");
    validate_workspace(plan, scratch);
    plan.launch({a, b, c, scratch, params, call.stream});
  });
}

}  // namespace ptxrt::ops::gemm
