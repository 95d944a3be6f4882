#pragma once

#include "decoder.hpp"

namespace ptxrt::emulator {

/// The slot of %tid.x or the like; nothing for another name.
std::optional<Slot> special_register(Decoder& decoder, const ptx::Operand& operand);

}  // namespace ptxrt::emulator
