#pragma once

#include "ptxrt/log.hpp"
#include "support/format.hpp"

namespace ptxrt::support {

bool logs_at(LogLevel level);
void write_log(LogLevel level, std::string_view message);

template <class... Values>
void log(LogLevel level, fmt::format_string<const Values&...> pattern, const Values&... values) {
  if (logs_at(level)) write_log(level, format(pattern, values...));
}

}  // namespace ptxrt::support
