#include "matmul_state.hpp"

namespace ptxrt::ops::gemm {
namespace {

const MatmulShape& validated(const MatmulShape& shape) {
  validate(shape);
  return shape;
}

}  // namespace

MatmulState::MatmulState(std::shared_ptr<Planner> planner, const MatmulShape& shape)
    : planner_(std::move(planner)),
      shape_(validated(shape)),
      plans_(*planner_, shape),
      workspace_(planner_->context(), planner_->options().allocate_workspace) {
  // A product that is too large for the device will come from host memory, and that path has
  // workspaces of its own.
  const auto [a, b, c] = layouts_of(shape);
  const Size bytes =
      (a.count() + b.count() + c.count()) * size_of(planner_->type()) + plans_.workspace_bytes();
  const Size device_bytes = planner_->context().device().properties().memory_bytes;
  if (bytes <= planner_->options().max_device_bytes.value_or(device_bytes))
    workspace_.reserve({plans_.workspace_bytes()});
}

void MatmulState::run(const HostMatrices& matrices, const MatmulCall& call) {
  const auto& [a, b, c] = matrices;
  validate_memory(shape_, planner_->type(), {ByteRange::of(a), ByteRange::of(b), ByteRange::of(c)});
  if (!call.workspace.empty()) {
    throw Error(ErrorKind::usage,
                "matmul: a call on host memory takes no workspace; max_device_bytes caps its own");
  }
  if (shape_.m == 0 || shape_.n == 0) return;
  const Context& context = planner_->context();
  (call.stream.native() != nullptr ? call.stream : context.default_stream()).synchronize();

  // A small matrix in pageable memory does no harm among large pinned ones.
  const auto needs_no_staging = [&](std::span<const std::byte> memory) {
    return memory.size() <= (1U << 20U) || context.is_pinned(memory);
  };
  const bool pinned = needs_no_staging(a) && needs_no_staging(b) && needs_no_staging(c);
  const std::lock_guard lock(out_of_core_mutex_);
  if (!out_of_core_ || out_of_core_->is_for_pinned() != pinned)
    out_of_core_.emplace(*planner_, shape_, pinned);
  out_of_core_->run(matrices, call);
}

}  // namespace ptxrt::ops::gemm
