#include "pipeline.hpp"

#include <algorithm>
#include <atomic>
#include <future>

namespace ptxrt::gemm {

Pipeline::Pipeline(Planner& planner, const MatmulShape& shape, bool pinned)
    : planner_(&planner), shape_(shape), pinned_(pinned), cut_(planner, extent_of(shape), pinned) {
  const auto allocate = [&](Size bytes) { return planner.context().allocate<std::byte>(bytes); };
  if (cut_.held) held_ = allocate(stored(shape)[*cut_.held].count() * planner.real_bytes());
  const auto [a, b, c] = cut_.panel_bytes;
  for (Size i = 0; i < cut_.lanes; ++i) {
    lanes_.push_back({Courier(planner.context(), cut_.staging_bytes, planner.real_bytes()),
                      {allocate(a), allocate(b), allocate(c)},
                      allocate(cut_.workspace_bytes)});
  }
}

void Pipeline::run(const OnHost& host, const MatmulCall& call) const {
  if (cut_.held) upload_held(host);
  const Size across = ceil_div(shape_.n, cut_.panel.n);
  share_out(ceil_div(shape_.m, cut_.panel.m) * across, [&](const Lane& lane, Size block) {
    compute_block(lane, host, call, block / across * cut_.panel.m, block % across * cut_.panel.n);
  });
}

/// Each lane takes the next task once its last is complete. The first lane is the caller's thread.
void Pipeline::share_out(Size tasks, const std::function<void(const Lane&, Size)>& work) const {
  std::atomic<Size> next = 0;
  const auto serve = [&](const Lane& lane) {
    try {
      for (Size task = next++; task < tasks; task = next++) {
        work(lane, task);
        lane.courier.stream().synchronize();
      }
    } catch (...) {
      next = tasks;
      lane.courier.stream().synchronize();
      throw;
    }
  };
  std::vector<std::future<void>> others;
  for (Size i = 1; i < std::min(lanes_.size(), tasks); ++i) {
    others.push_back(std::async(std::launch::async, serve, std::cref(lanes_[i])));
  }
  serve(lanes_.front());
  for (auto& other : others) other.get();
}

void Pipeline::upload_held(const OnHost& host) const {
  const Stored whole = stored(shape_)[cut_.held.value_or(0)];
  if (whole.count() == 0) return;
  const Size row_bytes = whole.columns * planner_->real_bytes();
  const Size rows = ceil_div(Size{4} << 20U, row_bytes);
  share_out(ceil_div(whole.rows, rows), [&](const Lane& lane, Size task) {
    const Size top = task * rows;
    lane.courier.upload(
        cut_.held == 0U ? host.a : host.b,
        {std::min(rows, whole.rows - top), whole.columns, whole.pitch, top * whole.pitch},
        held_.subview(top * row_bytes));
  });
}

void Pipeline::compute_block(const Lane& lane, const OnHost& host, const MatmulCall& call, Size row,
                             Size column) const {
  const Extent block{std::min(cut_.panel.m, shape_.m - row),
                     std::min(cut_.panel.n, shape_.n - column), shape_.k};
  const MatmulShape dense{shape_.m, shape_.n, shape_.k, shape_.transpose_a, shape_.transpose_b};
  const Stored result = stored(shape_, {row, column}, block)[2];
  if (call.beta != 0) lane.courier.upload(host.c, result, lane.panels[2]);

  for_each_panel(block, cut_.panel, [&](const Extent& within, const Extent& extent) {
    const Extent origin{row, column, within.k};
    MatmulShape on_device{extent.m, extent.n, extent.k, shape_.transpose_a, shape_.transpose_b};
    const auto bring = [&](Size which, std::span<const std::byte> from,
                           Size& pitch) -> View<const std::byte> {
      if (cut_.held != which) {
        lane.courier.upload(from, stored(shape_, origin, extent)[which], lane.panels[which]);
        return lane.panels[which];
      }
      const Stored part = stored(dense, origin, extent)[which];
      pitch = part.pitch;
      return held_.subview(part.count() == 0 ? 0 : part.first * planner_->real_bytes());
    };
    const auto a = bring(0, host.a, on_device.lda);
    const auto b = bring(1, host.b, on_device.ldb);
    cut_.kernels.at(extent)->enqueue(
        {a, b, lane.panels[2], lane.workspace,
         problem_of(on_device, call.alpha, origin.k == 0 ? call.beta : 1), lane.courier.stream()});
  });
  lane.courier.download(lane.panels[2], host.c, result);
}

}  // namespace ptxrt::gemm
