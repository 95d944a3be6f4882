// The images that ptxrt_add_kernels() embeds for one source file.
#pragma once

#include <set>
#include <variant>

#include "request.hpp"

namespace ptxrt::embed {

/// An image that is left to its first use: what a Bundle chooses it by, and its recipe.
struct DeferredImage {
  ImageKind kind;
  Arch arch;
  Version isa;
  int cuda_major;
  std::string recipe;
};

struct VariantImage {
  std::string variant;
  std::variant<Image, DeferredImage> image;
};

struct Images {
  std::vector<VariantImage> images{};
  std::vector<Signature> kernels{};  ///< The kernels that get a typed launcher.
  std::set<std::filesystem::path> headers{};
};

/// Compiles a .cu file for each variant and target; takes compiled code as it is. Throws if any
/// image would not load, so that the build fails and not its user's program.
Images make_images(const Request& request);

/// The request's options, with the macros of one of its variants.
CompileOptions options_for(const Request& request, const std::string& variant);

/// Compiles one image, prints its diagnostics, and adds the headers that it read to `result`.
Image compile_and_report(const Request& request, const Source& source,
                         const CompileOptions& options, Images& result);

}  // namespace ptxrt::embed
