// What a Bundle holds in place of an image that the build has deferred to its first use.
#pragma once

#include "ptxrt/toolchain/compile.hpp"

namespace ptxrt::detail {

/// How NVRTC makes one image from files on this machine. All paths are absolute.
struct Recipe {
  std::filesystem::path source{};
  std::vector<std::filesystem::path> include_dirs{};
  std::map<std::string, std::string> defines{};
  std::vector<std::string> flags{};
  Arch target{};                    ///< Of the PTX.
  std::optional<Arch> cubin_for{};  ///< The GPU for which that PTX is assembled, if any.
};

/// The recipe as bytes, with the digest that its source and headers have now.
std::string write_recipe(const Recipe& recipe);

/// Compiles the image of a written recipe, or finds it in the default cache. Throws if the source
/// or its headers have changed, since the host code was built for them as they were.
Image follow_recipe(std::string_view bytes);

}  // namespace ptxrt::detail
