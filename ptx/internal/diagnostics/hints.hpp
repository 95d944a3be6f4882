// Advice for the errors that users meet most.
#pragma once

#include <string_view>

namespace ptxrt {

/// What to do about a compiler's message; empty if there is no advice.
std::string_view hint_for(std::string_view message);

/// What to do about a symbol that is used but not defined.
std::string_view hint_for_undefined(std::string_view symbol);

}  // namespace ptxrt
