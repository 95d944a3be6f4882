#include "ptxrt/device_limits.hpp"

#include <algorithm>

namespace ptxrt {
namespace {

struct Multiprocessor {
  int arch;
  std::size_t threads;
  std::size_t blocks;
  std::size_t shared_kib;
};

constexpr auto multiprocessors = std::to_array<Multiprocessor>({
    {50, 2048, 32, 64},   {52, 2048, 32, 96},   {53, 2048, 32, 64},   {60, 2048, 32, 64},
    {61, 2048, 32, 96},   {62, 2048, 32, 64},   {70, 2048, 32, 96},   {72, 2048, 32, 96},
    {75, 1024, 16, 64},   {80, 2048, 32, 164},  {86, 1536, 16, 100},  {87, 1536, 16, 164},
    {88, 1536, 16, 100},  {89, 1536, 24, 100},  {90, 2048, 32, 228},  {100, 2048, 32, 228},
    {101, 1536, 24, 228}, {103, 2048, 32, 228}, {110, 1536, 24, 228}, {120, 1536, 24, 100},
    {121, 1536, 24, 100},
});

}  // namespace

std::optional<DeviceLimits> DeviceLimits::of(Arch arch) {
  const auto* sm = std::ranges::find(multiprocessors, arch.number, &Multiprocessor::arch);
  if (sm == multiprocessors.end()) return std::nullopt;

  DeviceLimits limits{.shared_bytes_reserved = arch.number >= 80 ? 1024U : 0U,
                      .threads_per_sm = sm->threads,
                      .blocks_per_sm = sm->blocks,
                      .shared_bytes_per_sm = sm->shared_kib * 1024};
  if (arch.number == 53 || arch.number == 62) limits.registers_per_block = 32768;
  if (arch.number >= 70) {
    limits.shared_bytes_opt_in = limits.shared_bytes_per_sm - limits.shared_bytes_reserved;
  }
  return limits;
}

}  // namespace ptxrt
