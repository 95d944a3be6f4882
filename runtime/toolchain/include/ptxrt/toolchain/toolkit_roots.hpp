#pragma once

#include <filesystem>

namespace ptxrt {

/// Adds a folder with `lib/` or `bin/` in it to those that are searched for NVIDIA's compilers,
/// after the installed toolkits. A compiler that has been found already stays in use.
void add_toolkit_root(std::filesystem::path root);

}  // namespace ptxrt
