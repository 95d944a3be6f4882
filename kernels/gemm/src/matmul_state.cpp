#include "matmul_state.hpp"

namespace ptxrt::ops::gemm {

MatmulState::MatmulState(std::shared_ptr<Planner> planner, const MatmulShape& shape,
                         const MatmulBatch& batch)
    : planner_(std::move(planner)),
      product_{shape, batch, nullptr},
      workspace_(planner_->context(), planner_->options().allocate_workspace) {
  validate(shape, batch);
  product_.plan = planner_->plan_for(shape, batch);

  // A product that is too large for the device will come from host memory, and that path has
  // workspaces of its own.
  const GemmDesc desc = describe(planner_->type(), shape, {}, batch);
  const Size bytes = (desc.inputs() + desc.outputs()) * size_of(desc.type) + plan().workspace.bytes;
  const Size device_bytes = planner_->context().device().properties().memory_bytes;
  if (bytes <= planner_->options().max_device_bytes.value_or(device_bytes))
    workspace_.reserve(plan().workspace);
}

void MatmulState::run(const HostMatrices& matrices, const MatmulCall& call) {
  const auto& [a, b, c] = matrices;
  const MatmulShape& shape = product_.shape;
  validate_memory(shape, product_.batch, planner_->type(),
                  {ByteRange::of(a), ByteRange::of(b), ByteRange::of(c)});
  if (!call.workspace.empty()) {
    throw Error(ErrorKind::usage,
                "matmul: a call on host memory takes no workspace; max_device_bytes caps its own");
  }
  if (shape.m == 0 || shape.n == 0) return;
  const Context& context = planner_->context();
  (call.stream.native() != nullptr ? call.stream : context.default_stream()).synchronize();

  // A small matrix in pageable memory does no harm among large pinned ones.
  const auto needs_no_staging = [&](std::span<const std::byte> memory) {
    return memory.size() <= (1U << 20U) || context.is_pinned(memory);
  };
  const bool pinned = needs_no_staging(a) && needs_no_staging(b) && needs_no_staging(c);
  const std::lock_guard lock(out_of_core_mutex_);
  if (!out_of_core_ || out_of_core_->is_for_pinned() != pinned)
    out_of_core_.emplace(*planner_, shape, pinned);
  const auto layouts = layouts_of(shape, product_.batch);
  for (Size i = 0; i < product_.batch.count; ++i) {
    const auto part = [&](auto memory, const BatchLayout& layout) {
      return memory.subspan(std::min(layout[i].offset * size_of(planner_->type()), memory.size()));
    };
    out_of_core_->run({part(a, layouts[0]), part(b, layouts[1]), part(c, layouts[2])}, call);
  }
}

}  // namespace ptxrt::ops::gemm
