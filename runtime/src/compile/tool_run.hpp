#pragma once

#include <string>
#include <vector>

namespace ptxrt::detail {

/// What an assembler or a linker gave back.
struct ToolRun {
  bool succeeded = false;
  std::string log{};
  std::string cubin{};
};

}  // namespace ptxrt::detail
