// Where nvcc gets options from, besides its command line.
#pragma once

#include <array>
#include <string_view>

#include "support/strings.hpp"

namespace ptxrt::detail {

/// Environment variables that hold flags, which spaces separate.
inline constexpr std::array nvcc_flag_variables{"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"};

/// Environment variables that hold the host preprocessor's include folders, which colons separate.
inline constexpr std::array include_path_variables{"CPATH", "CPLUS_INCLUDE_PATH"};

/// Whether a flag makes nvcc read more flags from a file.
inline bool names_options_file(std::string_view flag) {
  return support::contains(flag, "-optf") || support::contains(flag, "options-file");
}

}  // namespace ptxrt::detail
