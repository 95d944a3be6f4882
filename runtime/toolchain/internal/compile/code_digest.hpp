// The digests by which tuning results know their code. Unlike a cache key, one is the same on every
// machine and with every toolkit. Saved results hold them, so what goes into one must never change.
#pragma once

#include "ptxrt/toolchain/compile.hpp"

namespace ptxrt::detail {

/// Of a source, the user's headers that its #include lines name, its macros and its flags.
std::string code_digest(const Source& source, const CompileOptions& options);

/// Of compiled images.
std::string code_digest(const std::vector<std::string_view>& contents);

}  // namespace ptxrt::detail
