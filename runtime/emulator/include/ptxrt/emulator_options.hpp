#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "ptxrt/arch.hpp"
#include "ptxrt/version.hpp"

namespace ptxrt {

struct EmulatorOptions {
  Arch arch = 80;  ///< The architecture whose limits and `.target` rules the emulator applies.

  /// The CUDA version whose PTX rules apply; by default the newest.
  std::optional<Version> driver{};

  /// Turns on the sanitizer, which stops a kernel at a read of uninitialised memory or a race in
  /// shared memory. By default PTXRT_EMULATOR_SANITIZE, else off.
  std::optional<bool> sanitize{};

  /// The most instructions that the warps of one block may execute in total, which ends an infinite
  /// loop; 0 for no limit. By default PTXRT_EMULATOR_BUDGET, else 10^9.
  std::optional<std::uint64_t> instruction_budget{};

  /// The number of host threads that run blocks. By default PTXRT_EMULATOR_THREADS, else one per
  /// core.
  std::optional<std::size_t> threads{};

  bool operator==(const EmulatorOptions&) const = default;
};

}  // namespace ptxrt
