#pragma once

#include "command.hpp"
#include "ptxrt/compile.hpp"

namespace ptxrt::cli {

/// Calls `build`, and shows its report even if it fails. Writes the image to `path`, unless that is
/// empty.
Status build_and_report(const std::function<Compilation()>& build, const std::string& path,
                        Output& output);

}  // namespace ptxrt::cli
