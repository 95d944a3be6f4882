#pragma once

#include <string>

namespace ptxrt {

/// For a symbol that is too long to demangle: a short text in which the qualified name is right,
/// and the template arguments and the parameters are not. Any other symbol as demangle() gives it.
std::string demangle_name_only(const std::string& symbol);

}  // namespace ptxrt
