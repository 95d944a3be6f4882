// Generates a C++ header with a typed launcher for each kernel.
#pragma once

#include <string>
#include <vector>

#include "ptxrt/toolchain/compile.hpp"

namespace ptxrt {

struct BindOptions {
  std::string name = "module";  ///< "my_filter" gives the class MyFilterKernels.

  /// The C++ namespace of the generated class; empty for the global one.
  std::string name_space{};

  /// Makes the class also declare a static bundle(), which another file must define, and a
  /// constructor that loads the best image of that Bundle.
  bool embedded = false;

  std::string class_name{};  ///< Overrides the name that `name` gives.
};

/// The name of the generated class: "MyFilterKernels" for "my_filter".
std::string binding_class_name(std::string_view name);

/// The text of a header with a method for each kernel, in which an argument of the wrong type is a
/// compile error. docs/shipping.md has the rules.
std::string binding_header(const std::vector<Signature>& kernels, const BindOptions& options);

/// The signatures of `image`, which was compiled from `source` with `options`. Adds what only the
/// source has: the parameters' names, and the C++ parameter types of `extern "C"` kernels.
std::vector<Signature> source_signatures(const Image& image, const Source& source,
                                         const CompileOptions& options);

}  // namespace ptxrt
