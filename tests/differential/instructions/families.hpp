// Every form of lane-wise instruction that the emulator supports.
#pragma once

#include <span>
#include <string_view>

namespace ptxrt::test {

struct InstructionFamily {
  std::string_view name{};
  std::string_view patterns{};  ///< For expand_forms().
  std::string_view header = ".version 8.1\n.target sm_90\n.address_size 64\n";
};

std::span<const InstructionFamily> instruction_families();

}  // namespace ptxrt::test
