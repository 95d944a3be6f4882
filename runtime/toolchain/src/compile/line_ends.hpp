// A carriage return by itself ends a line for nvcc, but not for NVRTC, where a // comment or a
// directive then swallows the lines after it.
#pragma once

#include <filesystem>
#include <string>

namespace ptxrt::detail {

/// `text` with LF in place of each CR that no LF follows.
std::string with_cr_as_line_end(std::string text);

/// For a header that NVRTC reads by itself: throws an InputError if such a CR stands before code.
void refuse_cr_line_ends(const std::filesystem::path& header);

}  // namespace ptxrt::detail
