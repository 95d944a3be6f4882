// Which headers a compilation read, and where else it would have found them.
#pragma once

#include <optional>
#include <set>

#include "compile/nvrtc.hpp"

namespace ptxrt::detail {

/// Paths are as the compiler spelt them.
struct HeadersRead {
  std::set<std::filesystem::path> files{};
  std::set<std::string> in_memory{};
  bool complete = true;
};

/// Whether the job has an #include that is not answered from memory.
bool may_read_files(const NvrtcJob& job);

/// From the output of NVRTC's --fdevice-time-trace. That leaves out a header which took no
/// measurable time, such as an empty one, so the user's #include lines count as well; and the list
/// is incomplete if the trace has no header for each one that is named by a macro.
HeadersRead traced_headers(std::string_view trace, const NvrtcJob& job);

/// Without a trace: every header that an #include line or a --pre-include option names, whether or
/// not the preprocessor gets to it. An #include of a macro makes the list incomplete; any file that
/// is named in a macro's definition is then listed too.
HeadersRead scanned_headers(const NvrtcJob& job);

bool is_in_toolkit(const std::filesystem::path& file, const NvrtcJob& job);

/// Every path at which a change could change the result: the files that were read, and each other
/// place where one of their names is looked for. Nothing if no such list can vouch for the result,
/// as when the source tells the time.
std::optional<std::set<std::filesystem::path>> paths_that_matter(const NvrtcJob& job,
                                                                 const HeadersRead& read);

}  // namespace ptxrt::detail
