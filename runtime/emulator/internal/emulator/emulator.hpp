// The emulator, as the rest of the runtime sees it: a driver table that runs PTX on the CPU.
#pragma once

#include <string_view>
#include <vector>

#include "driver/table.hpp"
#include "ptxrt/device_limits.hpp"
#include "ptxrt/emulator_options.hpp"

namespace ptxrt::emulator {

/// The device that is being stood in for.
struct Model {
  Arch arch;
  Version driver;
  DeviceLimits limits;
  bool sanitize;
  std::uint64_t instruction_budget;
  std::size_t threads;

  bool operator==(const Model&) const = default;
};

/// The PTX of a module. A load may point to this with the option `jit_inputs`.
struct Inputs {
  struct File {
    std::string_view name;
    std::string_view text;
  };

  std::vector<File> files{};
  bool linked = false;
  bool has_machine_code = false;  ///< Whether more went into the link than these.
};
constexpr int jit_inputs = 0x10000;

/// Throws for an architecture whose limits are not known, or for a setting that makes no sense.
Model model_for(const EmulatorOptions& options);

const driver::Table& table();

/// The table's device for a model, made on first use.
CUdevice device_for(const Model& model);

}  // namespace ptxrt::emulator
