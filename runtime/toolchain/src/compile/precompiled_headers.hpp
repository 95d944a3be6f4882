// NVRTC reuses a precompiled header without checking whether the files in it have changed.
#pragma once

#include <optional>

#include "compile/includes.hpp"

namespace ptxrt::detail {

/// Whether any of the flags is -pch, -create-pch or -use-pch.
bool asks_for_pch(const std::vector<std::string>& flags);

/// All the headers of a job for which -pch is safe, since they are the toolkit's and have not
/// changed since this process first used the option. Nothing for any other job.
std::optional<HeadersRead> headers_safe_to_precompile(const CompileJob& job, const Source& source);

/// Removes the precompiled-header flags from the job, and returns a note that says so.
Diagnostic remove_pch_flags(CompileJob& job);

}  // namespace ptxrt::detail
