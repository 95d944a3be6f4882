// The emulator, as the rest of the runtime sees it: a driver table that runs PTX on the CPU.
#pragma once

#include "driver/table.hpp"
#include "ptxrt/device.hpp"

namespace ptxrt::emulator {

/// The device that is being stood in for.
struct Model {
  Arch arch;
  Version driver;
  DeviceLimits limits;

  bool operator==(const Model&) const = default;
};

/// Throws for an architecture whose limits are not known.
Model model_for(const EmulatorOptions& options);

const driver::Table& table();

/// The table's device for a model, made on first use.
CUdevice device_for(const Model& model);

}  // namespace ptxrt::emulator
