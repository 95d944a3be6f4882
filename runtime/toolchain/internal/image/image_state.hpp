#pragma once

#include "ptxrt/image.hpp"
#include "ptxrt/ptx/outline.hpp"

namespace ptxrt::detail {

class Container;

/// What an Image holds. It must not move, because the outline points into the content.
struct ImageState {
  ImageKind kind = ImageKind::ptx;
  std::string name;
  std::shared_ptr<const Container> container;  ///< If set, the members below are unused.
  std::string content;
  std::size_t code_bytes = 0;  ///< The size without signatures appended to a cubin.
  std::optional<Arch> target;
  std::optional<Version> toolkit;  ///< The CUDA version that built a cubin.
  std::optional<ptx::Outline> outline;
  std::vector<Signature> kernels;
  std::vector<KernelResources> resources;  ///< The resource usage that a cubin records.
  std::vector<GlobalVariable> variables;
  std::vector<std::string> undefined;
  std::vector<std::string> exported;  ///< The symbols that no other input of a link may define.
  std::map<std::string, std::string> lowered_names;
  bool relocatable = false;
  bool has_line_info = false;
  std::vector<std::string> static_kernels;  ///< The kernels with internal linkage.
  std::vector<std::size_t> kernel_symbols;  ///< Each kernel's index in a cubin's symbol table.
  std::vector<Image> link_inputs;  ///< The inputs that a cubin was linked or assembled from.

  /// The symbol for one of CompileOptions::names. Any other name is returned as it is.
  [[nodiscard]] std::string_view lowered(std::string_view wanted) const;
};

/// Throws an InputError if `bytes` is more than Image::max_bytes.
void require_within_limit(const std::string& name, std::size_t bytes);

Image make_image(std::string content, std::string name,
                 std::map<std::string, std::string> lowered_names = {});

/// A copy of a cubin with `link_inputs` set.
Image with_inputs(const Image& cubin, std::span<const Image> inputs);

/// A copy of PTX or a cubin with other signatures for the same kernels.
Image with_kernels(const Image& image, std::vector<Signature> kernels);

}  // namespace ptxrt::detail
