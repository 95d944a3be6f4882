// The checks that a sanitized launch makes before each access. As in PTX's memory model, an access
// is `strong` if it is atomic, volatile or scoped.
#pragma once

#include "warp.hpp"

namespace ptxrt::emulator {

/// Checks a read for races and for uninitialised bytes. An element counts as uninitialised only if
/// all its bytes are, since copies of structs read their padding.
void check_read(Warp& warp, unsigned lane, const MemoryAccess& memory, bool strong,
                std::size_t element_bytes);

/// Checks a write for races, and marks its bytes as initialised. `values` are the new bytes, or
/// null if they are not known yet.
void check_write(Warp& warp, unsigned lane, const MemoryAccess& memory, bool strong,
                 const std::byte* values);

}  // namespace ptxrt::emulator
