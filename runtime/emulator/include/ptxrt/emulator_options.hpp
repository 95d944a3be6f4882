#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ptxrt/arch.hpp"
#include "ptxrt/version.hpp"

namespace ptxrt {

struct EmulatorOptions {
  Arch arch = 80;  ///< The architecture whose limits and `.target` rules the emulator applies.

  /// The CUDA version whose PTX rules apply; by default the newest.
  std::optional<Version> driver{};

  /// Turns on the sanitizer, which stops a kernel at the use of an undefined value, a race, or a
  /// missing wait. By default PTXRT_EMULATOR_SANITIZE, else off.
  std::optional<bool> sanitize{};

  /// The most instructions that the warps of one block may execute in total, which ends an infinite
  /// loop; 0 for no limit. By default PTXRT_EMULATOR_BUDGET, else 10^9.
  std::optional<std::uint64_t> instruction_budget{};

  /// The number of host threads that run blocks. By default PTXRT_EMULATOR_THREADS, else one per
  /// core.
  std::optional<std::size_t> threads{};

  /// The number of SMs that the device reports, by which programs size their grids. By default
  /// PTXRT_EMULATOR_SM_COUNT, else 1.
  std::optional<std::size_t> sm_count{};

  /// Turns on the sanitizer, but lets kernels run on after a finding. Each place is written to
  /// stderr once, and added to sanitizer_findings(). By default PTXRT_EMULATOR_KEEP_GOING, else
  /// off.
  std::optional<bool> keep_going{};

  /// Sets apart devices whose other options are equal, so that they can stand for several GPUs.
  unsigned instance = 0;

  bool operator==(const EmulatorOptions&) const = default;
};

/// What the sanitizer has found in this process on devices with `keep_going`, oldest first.
std::vector<std::string> sanitizer_findings();

}  // namespace ptxrt
