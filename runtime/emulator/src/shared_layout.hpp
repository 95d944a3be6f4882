#pragma once

#include <set>
#include <vector>

#include "program.hpp"

namespace ptxrt::emulator {

/// Where a kernel's shared variables lie. As on a GPU, the system's part comes first, then the
/// static variables, and dynamic shared memory last.
class SharedLayout {
 public:
  struct Variable {
    std::size_t number;  ///< In Program::shared_variables.
    Address address;     ///< In the block of rank 0.
    std::size_t size;    ///< 0 for dynamic shared memory, whose size each launch gives.
  };

  SharedLayout() = default;

  /// A wgmma descriptor has no room for a tag, so a kernel that `uses_wgmma` gets none.
  SharedLayout(const Program& program, const std::set<std::size_t>& numbers, bool uses_wgmma);

  /// In the order of their addresses. If they have tags, those count from 1.
  [[nodiscard]] const std::vector<Variable>& variables() const { return variables_; }
  [[nodiscard]] bool has_tags() const { return has_tags_; }
  [[nodiscard]] Address address_of(std::size_t number) const;

 private:
  std::vector<Variable> variables_;
  bool has_tags_ = true;
};

}  // namespace ptxrt::emulator
