#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "ptxrt/toolchain/compile.hpp"

namespace ptxrt::embed {

/// One image to make of each variant.
struct Output {
  ImageKind kind = ImageKind::ptx;
  std::optional<Arch> arch{};
};

/// What ptxrt_add_kernels() asks for one source file.
struct Request {
  std::filesystem::path source{};
  std::filesystem::path header{};  ///< The output header. The .cpp file goes beside it.
  std::string name_space{};
  std::vector<Output> outputs{};
  std::vector<Arch> assemble_for{};  ///< GPUs that also get a cubin, made from the PTX.
  std::vector<std::string> variants{};
  CompileOptions options{};
  bool compress = false;
};

/// Reads "--key=value" arguments.
Request parse_request(std::span<const char* const> arguments);

}  // namespace ptxrt::embed
