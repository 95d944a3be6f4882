#pragma once

#include "command.hpp"
#include "ptxrt/compile.hpp"

namespace ptxrt::cli {

/// Runs `build`, shows its report, even if it fails, and writes its image if there is a `path`.
Status deliver(const std::function<Compilation()>& build, const std::string& path, Output& output);

}  // namespace ptxrt::cli
