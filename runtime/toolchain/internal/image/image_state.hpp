#pragma once

#include "ptxrt/image.hpp"
#include "ptxrt/ptx/outline.hpp"

namespace ptxrt::detail {

/// Lives at one address, because the outline points into the content.
struct ImageState {
  ImageKind kind = ImageKind::ptx;
  std::string name;
  std::string content;
  std::size_t code_bytes = 0;  ///< Without the signatures that may follow a cubin.
  std::optional<Arch> target;
  std::optional<Version> toolkit;  ///< That built a cubin.
  std::optional<ptx::Outline> outline;
  std::vector<Signature> kernels;
  std::vector<KernelResources> resources;  ///< What a cubin says of itself.
  std::vector<GlobalVariable> variables;
  std::vector<std::string> undefined;
  std::vector<std::string> exported;  ///< The symbols that no other input of a link may define.
  std::map<std::string, std::string> lowered_names;
  bool relocatable = false;
  std::vector<Image> made_from;  ///< The inputs of a link or an assembly, for the emulator.

  /// The symbol for a name that was given to the compiler; any other name as it is.
  [[nodiscard]] std::string_view lowered(std::string_view wanted) const;
};

Image make_image(std::string content, std::string name,
                 std::map<std::string, std::string> lowered_names = {});

/// A copy of a cubin that knows its inputs.
Image with_inputs(const Image& cubin, std::span<const Image> inputs);

}  // namespace ptxrt::detail
