// The images that ptxrt_add_kernels() embeds for one source file.
#pragma once

#include <set>

#include "request.hpp"

namespace ptxrt::embed {

struct VariantImage {
  std::string variant;
  Image image;
};

struct Images {
  std::vector<VariantImage> images{};
  std::vector<Signature> kernels{};  ///< The kernels that get a typed launcher.
  std::set<std::filesystem::path> headers{};
};

/// Compiles a .cu file for each variant and target; takes compiled code as it is. Throws if any
/// image would not load, so that the build fails and not its user's program.
Images make_images(const Request& request);

}  // namespace ptxrt::embed
