#include "out_of_core_tiling.hpp"

#include <thread>

namespace ptxrt::ops::gemm {
namespace {

constexpr Size mebibyte = Size{1} << 20U;

/// The sizes of A, B and C.
std::array<Size, 3> bytes_of(const Extent& extent, DataType type) {
  const Size element = size_of(type);
  return {extent.m * extent.k * element, extent.k * extent.n * element,
          extent.m * extent.n * element};
}

Size total(const std::array<Size, 3>& bytes) { return bytes[0] + bytes[1] + bytes[2]; }

}  // namespace

OutOfCoreTiling::OutOfCoreTiling(Planner& planner, const MatmulShape& shape, bool pinned)
    : subproblem(extent_of(shape)) {
  const Extent whole = extent_of(shape);
  const Size budget =
      planner.options().max_device_bytes.value_or(planner.context().memory().free_bytes / 5 * 4);
  const auto whole_bytes = bytes_of(whole, planner.type());
  const Size smaller = whole.m <= whole.n ? 0 : 1;
  if (whole_bytes[smaller] <= budget / 2) cached = smaller;

  if (total(whole_bytes) > 8 * mebibyte) choose_for_speed(whole, planner.type(), pinned);

  // Until it fits, give up threads, and then halve the subproblem's longest side.
  const Size room = budget - (cached ? whole_bytes[*cached] : 0);
  for (;;) {
    const Size parts_of_c = ceil_div(whole.m, subproblem.m) * ceil_div(whole.n, subproblem.n);
    const Size busy_threads = std::min(threads, parts_of_c);
    matrix_bytes = bytes_of(subproblem, planner.type());
    if (cached) matrix_bytes[*cached] = 0;
    if (total(matrix_bytes) <= room / busy_threads) {
      plan_subproblems(planner, shape);
      if (total(matrix_bytes) + workspace_bytes <= room / busy_threads) {
        threads = busy_threads;
        return;
      }
    }
    Size& longest = *std::ranges::max({&subproblem.m, &subproblem.n, &subproblem.k}, {},
                                      [](const Size* side) { return *side; });
    if (threads > 3) {
      --threads;
    } else if (longest > 16) {
      longest = ceil_div(longest, 32) * 16;
    } else {
      throw Error(
          ErrorKind::out_of_memory,
          support::format("matmul: even the smallest subproblems do not fit in {} of device memory",
                          support::human_bytes(budget)));
    }
  }
}

MatmulShape OutOfCoreTiling::device_shape(const MatmulShape& whole, const Extent& extent) const {
  const auto [a, b, c] = layouts_of(whole);
  return {.m = extent.m,
          .n = extent.n,
          .k = extent.k,
          .transpose_a = whole.transpose_a,
          .transpose_b = whole.transpose_b,
          .lda = cached == 0U ? a.columns : 0,
          .ldb = cached == 1U ? b.columns : 0};
}

void OutOfCoreTiling::choose_for_speed(const Extent& whole, DataType type, bool pinned) {
  // Pinned memory needs only enough threads to keep both copy engines busy. Pageable memory goes at
  // the pace of memcpy, which takes many threads, and subproblems that stay in the CPU's caches.
  threads = pinned ? 4 : std::clamp(std::thread::hardware_concurrency(), 2U, 12U);
  staging_bytes = pinned ? 0 : 2 * mebibyte;
  const Size wanted_bytes = (pinned ? 16 : 4) * mebibyte;
  const Size row_bytes = std::max(whole.k, std::min(whole.m, whole.n)) * size_of(type);
  constexpr Size min_rows = 1024;  // Fewer would multiply too slowly.
  const Size rows = ceil_div(std::max<Size>(wanted_bytes / row_bytes, 1), min_rows) * min_rows;
  Size& streamed = whole.m <= whole.n ? subproblem.n : subproblem.m;
  streamed = std::min(streamed, rows);
  if (!cached)
    subproblem = {std::min(whole.m, 16 * min_rows), std::min(whole.n, 16 * min_rows), whole.k};
}

void OutOfCoreTiling::plan_subproblems(Planner& planner, const MatmulShape& shape) {
  // Along each side, one full subproblem and the remainder cover every size.
  const Extent whole = extent_of(shape);
  const auto shortened = [&](Size Extent::*side) {
    return subproblem.*side == 0 ? 0 : subproblem.*side + whole.*side % subproblem.*side;
  };
  plans.clear();
  workspace_bytes = 0;
  for_each_subproblem({shortened(&Extent::m), shortened(&Extent::n), shortened(&Extent::k)},
                      subproblem, [&](const Extent& /*origin*/, const Extent& extent) {
                        const auto planned = planner.plan_for(device_shape(shape, extent));
                        workspace_bytes = std::max(workspace_bytes, planned->workspace.bytes);
                        plans.emplace(extent, planned);
                      });
}

}  // namespace ptxrt::ops::gemm
