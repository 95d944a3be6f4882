#include "load/driver_options.hpp"

#include <array>

#include "driver/table.hpp"

namespace ptxrt::detail {
namespace {

/// A CUjit_target is the architecture's number plus a base for its suffix.
unsigned jit_target(Arch arch) {
  if (arch.scope == Arch::Scope::exact) return 0x10000 + arch.number;
  if (arch.scope == Arch::Scope::family) return 0x20000 + arch.number;
  return arch.number;
}

CUjit_cacheMode jit_cache_mode(LoadCache cache) {
  constexpr std::array modes{CU_JIT_CACHE_OPTION_CA, CU_JIT_CACHE_OPTION_CG,
                             CU_JIT_CACHE_OPTION_NONE};
  return modes.at(static_cast<std::size_t>(cache));
}

}  // namespace

std::vector<std::pair<int, unsigned>> driver_options(const LoadOptions& options) {
  std::vector<std::pair<int, unsigned>> pairs;
  const auto add = [&pairs](int key, std::optional<unsigned> value) {
    if (value) pairs.emplace_back(key, *value);
  };
  add(CU_JIT_THREADS_PER_BLOCK, options.threads_per_block);
  add(driver::jit_max_threads_per_block, options.max_threads_per_block);
  add(driver::jit_min_blocks_per_sm, options.min_blocks_per_sm);
  add(CU_JIT_MAX_REGISTERS, options.max_registers);
  add(CU_JIT_OPTIMIZATION_LEVEL, options.optimization_level);
  if (options.target) add(CU_JIT_TARGET, jit_target(*options.target));
  if (options.load_cache) add(CU_JIT_CACHE_MODE, jit_cache_mode(*options.load_cache));
  if (options.line_info) add(CU_JIT_GENERATE_LINE_INFO, 1);
  if (options.debug_info) add(CU_JIT_GENERATE_DEBUG_INFO, 1);
  return pairs;
}

}  // namespace ptxrt::detail
