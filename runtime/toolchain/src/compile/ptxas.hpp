// The toolkit's ptxas program. It is the only assembler outside the driver that compiles PTX as a
// plain load does; the libraries make relocatable code.
#pragma once

#include <vector>

#include "compile/tool_run.hpp"
#include "ptxrt/image.hpp"

namespace ptxrt::detail {

/// In the log, the image's name stands for the file in memory that ptxas read.
ToolRun run_ptxas(const Image& ptx, std::vector<std::string> flags);

}  // namespace ptxrt::detail
