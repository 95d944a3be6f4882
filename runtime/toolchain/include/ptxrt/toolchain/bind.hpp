// Writing a C++ header with a typed launcher for each kernel.
#pragma once

#include <string>
#include <vector>

#include "ptxrt/toolchain/compile.hpp"

namespace ptxrt {

struct BindOptions {
  std::string name = "module";  ///< "my_filter" gives the class MyFilterKernels.
  std::string name_space{};

  /// Also declares a bundle(), which another file defines, and a constructor that loads from it.
  bool embedded = false;
};

/// The name of the class that a header for `name` declares.
std::string binding_class_name(std::string_view name);

/// A header in which a wrong argument is a compile error. docs/shipping.md has the rules.
std::string binding_header(const std::vector<Signature>& kernels, const BindOptions& options);

/// The signatures of `image`, which was compiled from `source`, with what only the source tells:
/// the names of the parameters, and the C++ types of those of `extern "C"` kernels.
std::vector<Signature> source_signatures(const Image& image, const Source& source,
                                         const CompileOptions& options);

}  // namespace ptxrt
