#pragma once

#include "decoder.hpp"

namespace ptxrt::emulator {

/// The slot of %tid.x or the like; nothing for another name.
std::optional<Slot> special_register(Decoder& decoder, const ptx::Operand& operand);

/// Whether a special register, such as %tid, has four components.
bool is_special_vector(std::string_view name);

}  // namespace ptxrt::emulator
