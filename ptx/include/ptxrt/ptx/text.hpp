#pragma once

#include <string>

namespace ptxrt::ptx {

/// PTX as people save it, made into what an assembler accepts, with line numbers unchanged: no
/// byte-order mark, UTF-16, carriage returns or final NULs, and `?` for each non-ASCII byte in a
/// comment or a string. Throws an InputError that names `file` for anything that cannot be PTX.
std::string clean(std::string text, const std::string& file);

}  // namespace ptxrt::ptx
