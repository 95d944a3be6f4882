#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "ptxrt/toolchain/compile.hpp"
#include "ptxrt/variant.hpp"

namespace ptxrt::embed {

/// One image to make of each variant.
struct Output {
  ImageKind kind = ImageKind::ptx;
  std::optional<Arch> arch{};
};

struct Winner {
  std::string code_digest;
  Variant variant{};
};

/// What ptxrt_add_kernels() asks for one generated class.
struct Request {
  /// One source, or the files that a CMake target built.
  std::vector<std::filesystem::path> sources{};
  std::filesystem::path header{};  ///< The output header. The .cpp file goes beside it.
  std::string stem{};              ///< The name of the Bundle.
  std::string class_name{};
  std::string name_space{};
  std::vector<Output> outputs{};
  std::vector<Arch> assemble_for{};  ///< GPUs that also get a cubin, made from the PTX.
  std::vector<std::string> variants{};
  CompileOptions options{.compiler = Compiler::automatic};
  bool compress = false;
  bool warnings_are_errors = false;
  std::filesystem::path cache{};  ///< The cache's folder, unless PTXRT_CACHE_DIR names one.

  /// If set, only the images that these GPUs load are compiled; see cmake/KernelScope.cmake.
  std::optional<std::vector<Arch>> scope{};

  std::filesystem::path tuning{};  ///< A file of tuning results to embed.
  std::vector<Winner> winners{};   ///< Those in that file.
  bool winners_only = false;
};

/// Reads "--key=value" arguments.
Request parse_request(std::span<const char* const> arguments);

}  // namespace ptxrt::embed
