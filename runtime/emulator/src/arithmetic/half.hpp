// 16-bit arithmetic for other families of instructions.
#pragma once

#include <cstdint>

namespace ptxrt::emulator {

/// Rounds to nearest, and keeps subnormals.
std::uint16_t add_f16(std::uint16_t a, std::uint16_t b);

}  // namespace ptxrt::emulator
