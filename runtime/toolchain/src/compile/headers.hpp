// The headers that we supply to a compilation.
#pragma once

#include <map>
#include <string>

#include "ptxrt/toolchain/compile.hpp"

namespace ptxrt::detail {

/// The source's in-memory headers; for <cstdint>, <cmath> and their like one that forwards to
/// libcu++, unless the caller has a header of that name; and <ptxrt/record_writer.hpp>.
std::map<std::string, std::string> with_standard_headers(const Source& source,
                                                         const CompileOptions& options);

}  // namespace ptxrt::detail
