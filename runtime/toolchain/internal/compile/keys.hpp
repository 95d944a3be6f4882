// When a cached compile may stand for a new one.
#pragma once

#include "compile/tool.hpp"

namespace ptxrt::detail {

/// The cache key of a compile: every input but the content of header files. The compiler's path
/// stands for the toolkit's include folders.
cache::Key compile_key(const Source& source, const CompileOptions& options,
                       const cache::Digest& build, const std::filesystem::path& compiler);

/// nvcc's result also depends on its environment. `is_fallback` keeps apart the results that stand
/// for a failure of NVRTC.
cache::Key nvcc_key(const Source& source, const CompileOptions& options, bool is_fallback);

/// Version 0.1.0 let a stand-in, such as its limits.h, hide a file of that name beside one of the
/// user's headers. Its cache entries know of that file, but not as one that was read.
bool hid_a_header(const Compilation& cached, const cache::Dependencies& dependencies);

}  // namespace ptxrt::detail
