// nvJitLink, opened on first use.
#pragma once

#include <span>
#include <vector>

#include "compile/tool_run.hpp"
#include "ptxrt/image.hpp"

namespace ptxrt::detail {

/// In the log, each input's own name stands where nvJitLink says "application ptx input".
ToolRun run_nvjitlink(std::span<const Image> inputs, std::vector<std::string> flags);

}  // namespace ptxrt::detail
