#pragma once

#include "common/common.hpp"
#include "ptxrt/inspect.hpp"

namespace ptxrt::test {

inline bool has_ptxas() { return assembler_info().name == "ptxas"; }

/// Whether a look-up such as nvcc_info() finds its tool.
inline bool has(const CompilerInfo& (*find)()) {
  try {
    return !find().path.empty();
  } catch (const Error&) {
    return false;
  }
}

/// Whether spills can be told from other accesses to local memory.
inline bool marks_spills() {
  return has_ptxas() && ptxas_info().version.major >= 13 && has(nvdisasm_info) &&
         nvdisasm_info().version >= Version{13, 4};
}

/// Fills `folder` with links that make it the toolkit in use, but without ptxas.
inline void link_libraries_only(const ScratchFolder& folder) {
  const auto libraries = nvrtc_info().path.parent_path();
  std::filesystem::create_directory_symlink(libraries, folder / "lib");
}

/// Needs more than 64 registers, and so spills under a lower cap.
constexpr const char* register_hungry = R"(
  extern "C" __global__ void hungry(volatile float* p) {
    float kept[100];
    for (int i = 0; i < 100; ++i) kept[i] = p[i];
    for (int i = 0; i < 100; ++i) p[i] = kept[99 - i];
  })";

}  // namespace ptxrt::test
