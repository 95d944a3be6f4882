// What all copies have in common.
#pragma once

#include "api/streams.hpp"

namespace ptxrt::emulator {

/// A copy that is out of bounds is an invalid call. Unlike a kernel's access, it is no fault.
Segment on_device(const Context& context, CUdeviceptr address, std::size_t bytes);
Segment on_host(const void* memory, std::size_t bytes, std::size_t offset = 0);

/// For the sanitizer, a byte that was uninitialised stays so in its copy.
void copy_bytes(Context& context, const Segment& to, const Segment& from);

}  // namespace ptxrt::emulator
