#pragma once

#include "common/common.hpp"

namespace ptxrt::test {

/// The folder of each release's frozen set.
inline std::vector<std::filesystem::path> released_sets() {
  std::vector<std::filesystem::path> sets;
  for (const auto& entry :
       std::filesystem::directory_iterator(source_dir() / "tests/compatibility")) {
    if (entry.is_directory()) sets.push_back(entry.path());
  }
  if (sets.empty()) throw std::logic_error("tests/compatibility has no release");
  return sets;
}

}  // namespace ptxrt::test
