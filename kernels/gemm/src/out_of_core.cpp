#include "out_of_core.hpp"

#include <atomic>
#include <future>

namespace ptxrt::ops::gemm {

OutOfCoreGemm::OutOfCoreGemm(Planner& planner, const MatmulShape& shape, bool pinned)
    : shape_(shape),
      element_bytes_(size_of(planner.type())),
      pinned_(pinned),
      tiling_(planner, shape, pinned) {
  const auto allocate = [&](Size bytes) { return planner.context().allocate<std::byte>(bytes); };
  if (tiling_.cached)
    cached_operand_ = allocate(layouts_of(shape)[*tiling_.cached].count() * element_bytes_);
  const auto [a, b, c] = tiling_.matrix_bytes;
  for (Size i = 0; i < tiling_.threads; ++i) {
    threads_.push_back({StagedCopier(planner.context(), tiling_.staging_bytes, planner.type()),
                        {allocate(a), allocate(b), allocate(c)},
                        allocate(tiling_.workspace_bytes)});
  }
}

void OutOfCoreGemm::run(const HostMatrices& host, const MatmulCall& call) const {
  if (tiling_.cached) upload_cached_operand(host);
  const Extent& step = tiling_.subproblem;
  const Size across = ceil_div(shape_.n, step.n);
  parallel_for(ceil_div(shape_.m, step.m) * across, [&](const ThreadResources& own, Size task) {
    compute_subproblems(own, host, call, task / across * step.m, task % across * step.n);
  });
}

void OutOfCoreGemm::parallel_for(
    Size tasks, const std::function<void(const ThreadResources&, Size)>& work) const {
  std::atomic<Size> next = 0;
  const auto serve = [&](const ThreadResources& own) {
    try {
      for (Size task = next++; task < tasks; task = next++) {
        work(own, task);
        own.copier.stream().synchronize();
      }
    } catch (...) {
      next = tasks;
      own.copier.stream().synchronize();
      throw;
    }
  };
  std::vector<std::future<void>> others;
  for (Size i = 1; i < std::min(threads_.size(), tasks); ++i) {
    others.push_back(std::async(std::launch::async, serve, std::cref(threads_[i])));
  }
  serve(threads_.front());
  for (auto& other : others) other.get();
}

void OutOfCoreGemm::upload_cached_operand(const HostMatrices& host) const {
  const MatrixLayout whole = layouts_of(shape_)[tiling_.cached.value_or(0)];
  if (whole.count() == 0) return;
  const Size row_bytes = whole.columns * element_bytes_;
  const Size rows = ceil_div(Size{4} << 20U, row_bytes);
  parallel_for(ceil_div(whole.rows, rows), [&](const ThreadResources& own, Size task) {
    const Size top = task * rows;
    own.copier.upload(
        tiling_.cached == 0U ? host.a : host.b,
        {std::min(rows, whole.rows - top), whole.columns, whole.pitch, top * whole.pitch},
        cached_operand_.subview(top * row_bytes));
  });
}

void OutOfCoreGemm::compute_subproblems(const ThreadResources& own, const HostMatrices& host,
                                        const MatmulCall& call, Size row, Size column) const {
  const Extent all_k{std::min(tiling_.subproblem.m, shape_.m - row),
                     std::min(tiling_.subproblem.n, shape_.n - column), shape_.k};
  const MatmulShape contiguous{shape_.m, shape_.n, shape_.k, shape_.transpose_a,
                               shape_.transpose_b};
  const MatrixLayout result = layouts_of(shape_, {row, column}, all_k)[2];
  if (call.beta != 0) own.copier.upload(host.c, result, own.matrices[2]);

  for_each_subproblem(all_k, tiling_.subproblem, [&](const Extent& within, const Extent& extent) {
    const Extent origin{row, column, within.k};
    const auto on_device = [&](Size which, std::span<const std::byte> from) -> View<std::byte> {
      if (tiling_.cached != which) {
        own.copier.upload(from, layouts_of(shape_, origin, extent)[which], own.matrices[which]);
        return own.matrices[which];
      }
      const MatrixLayout part = layouts_of(contiguous, origin, extent)[which];
      return cached_operand_.subview(part.count() == 0 ? 0 : part.offset * element_bytes_);
    };
    const View<const std::byte> a = on_device(0, host.a);
    const View<const std::byte> b = on_device(1, host.b);
    const GemmParams params =
        params_of(tiling_.device_shape(shape_, extent), call.alpha, origin.k == 0 ? call.beta : 1);
    tiling_.plans.at(extent)->launch(
        {a, b, own.matrices[2], own.workspace, params, own.copier.stream()});
  });
  own.copier.download(own.matrices[2], host.c, result);
}

}  // namespace ptxrt::ops::gemm
