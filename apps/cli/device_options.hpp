#pragma once

#include "command.hpp"
#include "ptxrt/device.hpp"
#include "ptxrt/load.hpp"

namespace ptxrt::cli {

/// --device and --jit.
struct DeviceOptions {
  std::string name;
  std::vector<std::string> jit;

  void declare(Options& options);

  /// The device that --device or PTXRT_DEVICE names; else GPU 0; else, with one line on stderr, the
  /// emulator.
  [[nodiscard]] Device device() const;

  [[nodiscard]] LoadOptions load_options() const;
};

}  // namespace ptxrt::cli
