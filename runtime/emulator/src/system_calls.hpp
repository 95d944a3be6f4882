#pragma once

#include <string_view>

#include "program.hpp"

namespace ptxrt::emulator {

/// vprintf, __assertfail, malloc or free; null for any other name.
SystemCall system_call(std::string_view name);

}  // namespace ptxrt::emulator
