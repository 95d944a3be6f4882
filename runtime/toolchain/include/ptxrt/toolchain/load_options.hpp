#pragma once

#include <optional>
#include <string_view>

#include "ptxrt/arch.hpp"

namespace ptxrt {

/// Where a kernel's loads from global memory are cached (ptxas -dlcm).
enum class LoadCache { l1_and_l2, l2_only, none };

/// Options of the driver's JIT compiler. They apply to PTX; machine code is past them.
struct LoadOptions {
  /// Keeps registers low enough for blocks of this size. Larger blocks may fit as well.
  std::optional<unsigned> threads_per_block{};

  /// Promises that no block is larger; a larger launch then fails. Needs a CUDA 12.4 driver.
  std::optional<unsigned> max_threads_per_block{};

  /// With max_threads_per_block: keeps registers low enough for this many blocks on an SM.
  std::optional<unsigned> min_blocks_per_sm{};

  std::optional<unsigned> max_registers{};       ///< Per thread.
  std::optional<unsigned> optimization_level{};  ///< 0 to 4; the default is 4.
  std::optional<Arch> target{};                  ///< The device must be able to run it.
  std::optional<LoadCache> load_cache{};
  bool line_info = false;
  bool debug_info = false;

  /// Compiles PTX even if the driver has the result in its cache.
  bool force_compile = false;

  /// Sets one option from text such as "max_registers=64", "target=sm_90" or "line_info".
  void set(std::string_view assignment);

  bool operator==(const LoadOptions&) const = default;
};

}  // namespace ptxrt
