#pragma once

#include <string>

#include "ptxrt/device.hpp"

namespace ptxrt::cli {

/// The device that `name` or PTXRT_DEVICE names; else GPU 0; else, with one line on stderr, the
/// emulator.
Device choose_device(const std::string& name);

}  // namespace ptxrt::cli
