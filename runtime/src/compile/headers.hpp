// The headers of a compilation: those that we supply, and those that it read.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "ptxrt/compile.hpp"

namespace ptxrt::detail {

/// The source's in-memory headers, and for <cstdint>, <cmath> and their like one that forwards to
/// libcu++, unless the caller has a header of that name.
std::map<std::string, std::string> with_standard_headers(const Source& source,
                                                         const CompileOptions& options);

/// The files in the output of NVRTC's --fdevice-time-trace, which lists every header that was read.
std::vector<std::filesystem::path> traced_headers(
    std::string_view trace, const std::map<std::string, std::string>& in_memory);

/// For an NVRTC without that option: every file that an #include line names, whether or not the
/// preprocessor gets to it. A header that is named by a macro is missed.
std::vector<std::filesystem::path> scanned_headers(const Source& source,
                                                   std::span<const std::filesystem::path> folders);

}  // namespace ptxrt::detail
