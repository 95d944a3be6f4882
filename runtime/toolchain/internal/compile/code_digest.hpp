// The digests by which tuning results know their code. Unlike a cache key, one is the same on every
// machine and with every toolkit. Saved results hold them, so what goes into one must never change.
#pragma once

#include <set>

#include "ptxrt/toolchain/compile.hpp"

namespace ptxrt::detail {

/// The user's headers that a source's #include lines name, whether or not they are compiled.
std::set<std::filesystem::path> included_files(const Source& source, const CompileOptions& options);

/// Of a source, its included_files(), its macros and its flags.
std::string code_digest(const Source& source, const CompileOptions& options);

/// Of compiled images.
std::string code_digest(const std::vector<std::string_view>& contents);

}  // namespace ptxrt::detail
