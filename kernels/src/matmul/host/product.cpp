#include "product.hpp"

#include "support/format.hpp"

namespace ptxrt::gemm {

void Workspace::reserve(const Planner& planner, const Prepared& prepared) {
  if (!planner.options().allocate_workspace || memory_.size() >= prepared.workspace_bytes) return;
  memory_ = {};
  memory_ = planner.context().allocate<std::byte>(prepared.workspace_bytes);
}

void Workspace::enqueue(const Planner& planner, const Prepared& prepared, const MatmulShape& shape,
                        const OnDevice& matrices, const MatmulCall& call) {
  const auto& [a, b, c] = matrices;
  const std::lock_guard lock(queueing_);
  if (call.workspace.empty()) reserve(planner, prepared);
  const View<std::byte>& workspace = call.workspace.empty() ? memory_ : call.workspace;
  require_usable(shape, planner.real_bytes(), {Given::of(a), Given::of(b), Given::of(c)},
                 Given::of(workspace));
  if (shape.m == 0 || shape.n == 0) return;
  planner.context().require_owns(a, "matmul: A");
  planner.context().require_owns(b, "matmul: B");
  planner.context().require_owns(c, "matmul: C");
  planner.context().require_owns(workspace, "matmul: the workspace");
  if (workspace.size() < prepared.workspace_bytes) {
    throw Error(ErrorKind::usage,
                support::format("matmul: the call's workspace has {} bytes, but {} needs {}",
                                workspace.size(), prepared.name, prepared.workspace_bytes));
  }
  if (workspace.address() % 16 != 0) {
    throw Error(ErrorKind::usage,
                support::format("matmul: the workspace at {:#x} is not aligned to 16 bytes",
                                workspace.address()));
  }
  prepared.enqueue({a, b, c, workspace, problem_of(shape, call.alpha, call.beta), call.stream});
}

Product::Product(std::shared_ptr<Planner> planner, const MatmulShape& shape)
    : planner_(std::move(planner)), shape_(shape) {
  require_valid(shape);
  prepared_ = planner_->prepare(extent_of(shape));
  // Matrices that cannot all be on the device will come from the host, in panels with their own.
  const auto [a, b, c] = stored(shape);
  const MatmulOptions& options = planner_->options();
  const Size needed =
      (a.count() + b.count() + c.count()) * planner_->real_bytes() + prepared_->workspace_bytes;
  const bool fits = needed <= options.max_device_bytes.value_or(
                                  planner_->context().device().properties().memory_bytes);
  if (fits) workspace_.reserve(*planner_, *prepared_);
}

void Product::run(const OnHost& matrices, const MatmulCall& call) {
  const auto& [a, b, c] = matrices;
  require_usable(shape_, planner_->real_bytes(), {Given::of(a), Given::of(b), Given::of(c)});
  if (!call.workspace.empty()) {
    throw Error(ErrorKind::usage,
                "matmul: a call on host memory takes no workspace; max_device_bytes caps its own");
  }
  if (shape_.m == 0 || shape_.n == 0) return;
  const Context& context = planner_->context();
  (call.stream.native() != nullptr ? call.stream : context.default_stream()).synchronize();

  // A small matrix in pageable memory does no harm among large pinned ones.
  const auto is_quick = [&](std::span<const std::byte> memory) {
    return memory.size() <= (1U << 20U) || context.is_pinned(memory);
  };
  const bool pinned = is_quick(a) && is_quick(b) && is_quick(c);
  const std::lock_guard lock(host_calls_);
  if (!pipeline_ || pipeline_->is_for_pinned() != pinned)
    pipeline_.emplace(*planner_, shape_, pinned);
  pipeline_->run(matrices, call);
}

}  // namespace ptxrt::gemm
