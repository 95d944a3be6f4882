// Which headers a compilation read, and where else it would have found them.
#pragma once

#include <optional>
#include <set>

#include "compile/nvrtc.hpp"

namespace ptxrt::detail {

/// The headers that a compile read, with paths as the compiler spelt them.
struct HeadersRead {
  std::set<std::filesystem::path> files{};
  std::set<std::string> in_memory{};
  bool complete = true;
};

/// Whether the job has an #include that is not answered from memory.
bool may_read_files(const NvrtcJob& job);

/// The headers in the output of NVRTC's --fdevice-time-trace. The trace omits a header that took no
/// measurable time, so the user's #include lines are scanned too. The list is incomplete unless the
/// trace has an extra header for each #include that is named by a macro.
HeadersRead traced_headers(std::string_view trace, const NvrtcJob& job);

/// Without a trace: every header that an #include line or a --pre-include option names, whether or
/// not the preprocessor gets to it. An #include of a macro makes the list incomplete; any file that
/// is named in a macro's definition is then listed too.
HeadersRead scanned_headers(const NvrtcJob& job);

bool is_in_toolkit(const std::filesystem::path& file, const NvrtcJob& job);

/// Every path at which a change could change the result: the files that were read, and each other
/// place where one of their names is searched for. Nothing if the result cannot be cached, as when
/// the source uses __TIME__.
std::optional<std::set<std::filesystem::path>> dependency_paths(const NvrtcJob& job,
                                                                const HeadersRead& read);

}  // namespace ptxrt::detail
