// The emulator, as the rest of the runtime sees it: a driver table that runs PTX on the CPU.
#pragma once

#include "driver/table.hpp"
#include "ptxrt/device_limits.hpp"
#include "ptxrt/emulator_options.hpp"

namespace ptxrt::emulator {

/// At least as many SMs as any GPU has.
constexpr std::size_t max_sm_count = 256;

/// An emulated device: EmulatorOptions with every default filled in.
struct DeviceConfig {
  Arch arch;
  Version driver;
  DeviceLimits limits;
  bool sanitize;
  bool keep_going;
  std::size_t sm_count;
  std::uint64_t instruction_budget;  ///< For each block.
  std::size_t threads;               ///< Host threads that run blocks.
  unsigned instance;

  bool operator==(const DeviceConfig&) const = default;
};

/// Takes the defaults from the environment. Throws an Error for an architecture whose limits are
/// not known, or for a variable that is not a number.
DeviceConfig configure(const EmulatorOptions& options);

const driver::Table& table();

/// The table's device with this configuration, which is added on first use.
CUdevice device_for(const DeviceConfig& config);

}  // namespace ptxrt::emulator
