#include "panelling.hpp"

#include <algorithm>
#include <thread>

#include "support/format.hpp"

namespace ptxrt::gemm {
namespace {

constexpr Size mebibyte = Size{1} << 20U;

std::array<Size, 3> matrix_bytes(const Extent& extent, Size real_bytes) {
  return {extent.m * extent.k * real_bytes, extent.k * extent.n * real_bytes,
          extent.m * extent.n * real_bytes};
}

Size total(const std::array<Size, 3>& bytes) { return bytes[0] + bytes[1] + bytes[2]; }

/// The last panel along a side may be smaller, and so get another kernel.
Panelling::Kernels kernels_for(Planner& planner, const Extent& whole, const Extent& panel) {
  const auto two = [&](Size Extent::*side) {
    return panel.*side == 0 ? 0 : panel.*side + whole.*side % panel.*side;
  };
  Panelling::Kernels kernels;
  for_each_panel({two(&Extent::m), two(&Extent::n), two(&Extent::k)}, panel,
                 [&](const Extent& /*origin*/, const Extent& extent) {
                   kernels[extent] = planner.prepare(extent);
                 });
  return kernels;
}

Size largest_workspace(const Panelling::Kernels& kernels) {
  Size largest = 0;
  for (const auto& [extent, kernel] : kernels) largest = std::max(largest, kernel->workspace_bytes);
  return largest;
}

}  // namespace

Panelling::Panelling(Planner& planner, const Extent& whole, bool pinned) : panel(whole) {
  const Size real_bytes = planner.real_bytes();
  const Size budget =
      planner.options().max_device_bytes.value_or(planner.context().memory().free_bytes / 5 * 4);
  const auto whole_bytes = matrix_bytes(whole, real_bytes);
  const Size smaller = whole.m <= whole.n ? 0 : 1;
  if (whole_bytes[smaller] <= budget / 2) held = smaller;

  if (total(whole_bytes) > 8 * mebibyte) spread(whole, real_bytes, pinned);

  const Size room = budget - (held ? whole_bytes[*held] : 0);
  for (;;) {
    const Size used = std::min(lanes, ceil_div(whole.m, panel.m) * ceil_div(whole.n, panel.n));
    panel_bytes = matrix_bytes(panel, real_bytes);
    if (held) panel_bytes[*held] = 0;
    if (total(panel_bytes) <= room / used) {
      kernels = kernels_for(planner, whole, panel);
      workspace_bytes = largest_workspace(kernels);
      if (total(panel_bytes) + workspace_bytes <= room / used) {
        lanes = used;
        return;
      }
    }
    Size& longest = *std::ranges::max({&panel.m, &panel.n, &panel.k}, {},
                                      [](const Size* side) { return *side; });
    if (lanes > 3) {
      --lanes;
    } else if (longest > 16) {
      longest = ceil_div(longest, 32) * 16;
    } else {
      throw Error(
          ErrorKind::out_of_memory,
          support::format("matmul: even the smallest panels do not fit in {} of device memory",
                          support::human_bytes(budget)));
    }
  }
}

void Panelling::spread(const Extent& whole, Size real_bytes, bool pinned) {
  // Pinned memory needs only enough lanes to keep both copy engines busy. Pageable memory goes at
  // the pace of memcpy, which takes many threads, and panels that stay in their caches.
  lanes = pinned ? 4 : std::clamp(std::thread::hardware_concurrency(), 2U, 12U);
  staging_bytes = pinned ? 0 : 2 * mebibyte;
  const Size wanted_bytes = (pinned ? 16 : 4) * mebibyte;
  const Size line_bytes = std::max(whole.k, std::min(whole.m, whole.n)) * real_bytes;
  constexpr Size least_lines = 1024;  // Fewer would multiply too slowly.
  const Size lines =
      ceil_div(std::max<Size>(wanted_bytes / line_bytes, 1), least_lines) * least_lines;
  Size& streamed = whole.m <= whole.n ? panel.n : panel.m;
  streamed = std::min(streamed, lines);
  if (!held)
    panel = {std::min(whole.m, 16 * least_lines), std::min(whole.n, 16 * least_lines), whole.k};
}

}  // namespace ptxrt::gemm
