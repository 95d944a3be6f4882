// What ptxrt inspect prints.
#pragma once

#include <iosfwd>

#include "ptxrt/inspect.hpp"

namespace ptxrt::cli {

/// A line for each image, with a mark on those that a driver would load.
void print_images(const std::vector<ImageInspection>& images, std::ostream& out);

/// The file, its images, its kernels and its variables, but not its diagnostics. Long lists are
/// shortened, unless `with_sass` asks for every kernel's machine code.
void print_inspection(const Inspection& inspection, const std::optional<Source>& source,
                      bool with_sass, std::ostream& out);

}  // namespace ptxrt::cli
