#pragma once

#include <filesystem>
#include <string>

namespace ptxrt::bench {

/// An SVG of the products in a file that `--json` wrote: a bar for each shape and type.
std::string draw_chart(const std::filesystem::path& results);

}  // namespace ptxrt::bench
