// NVRTC, opened on first use.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ptxrt/toolchain/compile.hpp"

namespace ptxrt::detail {

struct NvrtcJob {
  std::string name;
  std::string text;
  std::map<std::string, std::string> headers;
  std::vector<std::string> flags;
  std::vector<std::string> names;
  ImageKind output;
  std::vector<std::filesystem::path> toolkit_dirs{};  ///< Searched last. Also in `flags`.
};

struct NvrtcResult {
  std::string failure{};  ///< NVRTC's name for what went wrong; empty if nothing did.
  std::string log{};
  std::string code{};  ///< The PTX, cubin or LTO-IR that the job asked for.
  std::string ptx{};   ///< For a cubin, the PTX that it was assembled from.
  std::map<std::string, std::string> lowered_names{};
};

NvrtcResult run_nvrtc(const NvrtcJob& job);

}  // namespace ptxrt::detail
