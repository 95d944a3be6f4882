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

void queue_product(const Planner& planner, const ShapePlans& plans, Workspace& workspace,
                   const MatmulShape& shape, const DeviceMatrices& matrices,
                   const MatmulCall& call) {
  const LoadedPlan& plan = plans.for_addresses(matrices.a.address(), matrices.b.address());
  workspace.use(plan.workspace, call.workspace, [&](const View<std::byte>& scratch) {
    const auto& [a, b, c] = matrices;
    validate_memory(shape, planner.type(), {ByteRange::of(a), ByteRange::of(b), ByteRange::of(c)},
                    ByteRange::of(scratch));
    if (shape.m == 0 || shape.n == 0) return;
    planner.context().require_owns(a, "matmul: A");
    planner.context().require_owns(b, "matmul: B");
    planner.context().require_owns(c, "matmul: C");
    planner.context().require_owns(scratch, "matmul: the workspace");
    validate_workspace(plan, scratch);
    plan.launch({a, b, c, scratch, params_of(shape, call.alpha, call.beta), call.stream});
  });
}

}  // namespace ptxrt::ops::gemm
