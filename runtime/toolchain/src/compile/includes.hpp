// Which headers a compilation read, and where else it would have found them.
#pragma once

#include <optional>
#include <set>

#include "compile/job.hpp"

namespace ptxrt::detail {

/// The files outside the toolkit that each name in an #include line leads to.
using HeadersByName = std::map<std::string, std::set<std::filesystem::path>>;
HeadersByName users_headers(const CompileJob& job);

/// Whether the job has an #include that is not answered from memory.
bool may_read_files(const CompileJob& job);

/// The headers in the output of NVRTC's --fdevice-time-trace. The trace omits a header that took no
/// measurable time, so the user's #include lines are scanned too. The list is incomplete unless the
/// trace has an extra header for each #include that is named by a macro.
HeadersRead traced_headers(std::string_view trace, const CompileJob& job);

/// Without a trace: every header that an #include line or a --pre-include option names, whether or
/// not the preprocessor gets to it. An #include of a macro makes the list incomplete; any file that
/// is named in a macro's definition is then listed too.
HeadersRead scanned_headers(const CompileJob& job);

bool is_in_toolkit(const std::filesystem::path& file, const CompileJob& job);

/// Every path at which a change could change the result: the files that were read, and each other
/// place where one of their names is searched for. Nothing if the result cannot be cached, as when
/// the source uses __TIME__.
std::optional<std::set<std::filesystem::path>> dependency_paths(const CompileJob& job,
                                                                const HeadersRead& read);

}  // namespace ptxrt::detail
