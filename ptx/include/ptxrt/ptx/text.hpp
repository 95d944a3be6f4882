#pragma once

#include <string>

namespace ptxrt::ptx {

/// Normalises PTX text for the assembler, keeping its line numbers. Decodes UTF-16; removes a
/// byte-order mark, carriage returns and trailing NULs; and replaces each non-ASCII byte in a
/// comment or a string with `?`. Throws an InputError that names `file` if the text cannot be PTX.
std::string clean(std::string text, const std::string& file);

}  // namespace ptxrt::ptx
