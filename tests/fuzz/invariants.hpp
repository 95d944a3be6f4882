#pragma once

#include "ptxrt/error.hpp"

namespace ptxrt::test {

inline void require(bool holds, const char* invariant) {
  if (!holds) throw std::logic_error(invariant);
}

/// Whether `read` returns, rather than refusing `file`.
template <class Read>
bool accepted(std::string_view file, Read read) {
  try {
    read();
    return true;
  } catch (const InputError& error) {
    require(error.file() == file && !error.problem().empty(),
            "a refusal names the file and the cause");
    return false;
  }
}

}  // namespace ptxrt::test
