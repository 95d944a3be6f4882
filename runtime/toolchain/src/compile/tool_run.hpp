#pragma once

#include <string>
#include <string_view>

#include "support/strings.hpp"

namespace ptxrt::detail {

/// What an assembler or a linker gave back.
struct ToolRun {
  bool succeeded = false;
  std::string log{};
  std::string cubin{};
};

/// `log` with an input's own name in place of the one that the tool knew it by. Line by line, since
/// each replacement moves all the text after it.
inline std::string with_input_renamed(std::string_view log, std::string_view from,
                                      std::string_view to) {
  std::string renamed;
  while (!log.empty())
    renamed += support::replaced(std::string(support::take_until(log, '\n')), from, to) + '\n';
  return renamed;
}

}  // namespace ptxrt::detail
