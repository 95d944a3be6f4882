// The ways in which the drivers behind a table differ, beyond the entry points that they have.
#pragma once

#include <climits>
#include <string_view>
#include <vector>

namespace ptxrt::driver {

/// The defaults describe NVIDIA's driver.
struct Capabilities {
  /// It loads cubins and fatbins, and its kernels have register counts and stack sizes.
  bool runs_machine_code = true;

  /// The newest architecture, such as 90, of which it runs every instruction.
  int newest_full_isa = INT_MAX;

  /// It keeps the machine code of the PTX that it has compiled, and reuses that without a log.
  bool caches_jit = true;

  /// Work may still be running when the call that queued it returns.
  bool runs_asynchronously = true;

  /// After a kernel faults, releasing the primary context makes the device usable again.
  bool recovers_from_faults = false;

  /// cuModuleLoadDataEx takes the option jit_ptx_inputs.
  bool links_ptx = false;
};

/// A symbol that only the emulator's stand-in for libcuda exports. The number changes if PtxInputs
/// does.
constexpr const char* stand_in_symbol = "ptxrt_stand_in_1";

/// The PTX files that a cubin was assembled or linked from, for a driver to load in its place.
struct PtxInputs {
  struct File {
    std::string_view name;
    std::string_view text;
  };

  std::vector<File> files{};
  bool linked = false;            ///< One file may use a symbol that it does not define.
  bool has_machine_code = false;  ///< The link also had inputs that were not PTX.
};

/// A CUjit_option of ptxrt's own, whose value points to a PtxInputs.
constexpr int jit_ptx_inputs = 0x10000;

}  // namespace ptxrt::driver
