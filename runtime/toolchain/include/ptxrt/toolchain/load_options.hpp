#pragma once

#include <optional>
#include <string_view>

#include "ptxrt/arch.hpp"

namespace ptxrt {

/// The caches that a kernel's global loads use (ptxas -dlcm).
enum class LoadCache { l1_and_l2, l2_only, none };

/// Options of the driver's JIT compiler (CUjit_option). They apply to PTX, and not to a cubin.
struct LoadOptions {
  /// Limits registers so that a block of this many threads can launch. Larger blocks may fit too.
  std::optional<unsigned> threads_per_block{};

  /// An upper bound on the block size, as in `__launch_bounds__`; a larger launch then fails. Needs
  /// a CUDA 12.4 driver.
  std::optional<unsigned> max_threads_per_block{};

  /// Limits registers so that this many blocks fit on an SM. Needs max_threads_per_block.
  std::optional<unsigned> min_blocks_per_sm{};

  std::optional<unsigned> max_registers{};       ///< Registers per thread, 16 to 255.
  std::optional<unsigned> optimization_level{};  ///< 0 to 4; the default is 4.
  std::optional<Arch> target{};                  ///< Its cubin must run on the device.
  std::optional<LoadCache> load_cache{};
  bool line_info = false;   ///< Keeps line numbers, for profilers.
  bool debug_info = false;  ///< Compiles for a debugger.

  /// JIT-compiles the PTX even if the driver's own cache has the result.
  bool force_compile = false;

  /// Sets one option from text such as "max_registers=64", "target=sm_90" or "line_info".
  void set(std::string_view assignment);

  bool operator==(const LoadOptions&) const = default;
};

}  // namespace ptxrt
