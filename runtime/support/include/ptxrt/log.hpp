// The library's log. It goes to stderr, at level `warning` or the one that PTXRT_LOG names.
#pragma once

#include <functional>
#include <string_view>

namespace ptxrt {

enum class LogLevel { trace, debug, info, warning, error, off };

void set_log_level(LogLevel level);

/// Receives log messages one at a time, on any thread. A sink must not call into ptxrt.
using LogSink = std::function<void(LogLevel level, std::string_view message)>;

/// Sends the log to `sink` instead of stderr. An empty sink restores stderr.
void set_log_sink(LogSink sink);

}  // namespace ptxrt
