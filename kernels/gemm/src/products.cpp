#include "gemm/products.hpp"

#include "planner.hpp"

namespace ptxrt::ops::gemm {

std::shared_ptr<Planner> Products::planner(DataType type, const MatmulBatch& batch, Part part) {
  const std::tuple key(type, class_of(batch), part);
  const std::lock_guard lock(mutex_);
  if (const auto found = planners_.find(key); found != planners_.end()) return found->second;
  auto made = std::make_shared<Planner>(context_, type, options_, class_of(batch), part);
  return planners_.emplace(key, std::move(made)).first->second;
}

void Products::queue_checked(const CheckedProduct& product, const MatmulCall& call) {
  const auto& [count, a, b, c] = product.batch;
  const MatmulBatch batch{count, a.stride, b.stride, c.stride};
  const auto plan = planner(product.type, batch, product.part)->plan_for(product.shape, batch);
  GemmParams params = params_of(product.shape, call.alpha, call.beta);
  params.batch = product.batch;
  workspace_.use(plan->workspace, call.workspace, [&](const View<std::byte>& scratch) {
    plan->launch({product.a, product.b, product.c, scratch, params, call.stream});
  });
}

TuningResults Products::tuning() {
  const std::lock_guard lock(mutex_);
  TuningResults all = options_.tuning;
  for (const auto& [key, each] : planners_) {
    // Each planner has a copy of the given results, which must not undo another planner's tuning.
    const TuningResults own = each->tuning();
    for (const TuningWinner& winner : own.winners()) {
      if (std::ranges::count(options_.tuning.winners(), winner) == 0) all.add(winner);
    }
  }
  return all;
}

}  // namespace ptxrt::ops::gemm
