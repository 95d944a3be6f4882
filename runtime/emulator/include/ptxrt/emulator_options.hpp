#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "ptxrt/arch.hpp"
#include "ptxrt/version.hpp"

namespace ptxrt {

struct EmulatorOptions {
  Arch arch = 80;
  std::optional<Version> driver{};  ///< The driver whose rules it applies; by default the newest.

  /// Also stop at reads of uninitialised memory and at races in shared memory. By default as
  /// PTXRT_EMULATOR_SANITIZE says, else off.
  std::optional<bool> sanitize{};

  /// How many instructions the warps of one block may run in all; 0 for any number. By default
  /// PTXRT_EMULATOR_BUDGET, else 10^9.
  std::optional<std::uint64_t> instruction_budget{};

  /// Host threads that run blocks. By default PTXRT_EMULATOR_THREADS, else one for each core.
  std::optional<std::size_t> threads{};

  bool operator==(const EmulatorOptions&) const = default;
};

}  // namespace ptxrt
