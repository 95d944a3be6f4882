#pragma once

#include <string_view>

namespace ptxrt {

/// What to do about a compiler's message; empty if there is nothing to add.
std::string_view hint_for(std::string_view message);

}  // namespace ptxrt
