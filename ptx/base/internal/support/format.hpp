// fmt for the project's own sources. Only format.cpp compiles fmt's engine, which keeps other files
// quick to build and leaves programs with no fmt library to ship.
#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace ptxrt::support {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

struct Formatter {
  template <class... Values>
  std::string operator()(fmt::format_string<const Values&...> pattern,
                         const Values&... values) const {
    return format_arguments(pattern, fmt::make_format_args(values...));
  }
};

/// fmt::format. It is an object, because a call of a function with this name would also find
/// std::format by argument-dependent lookup, and be ambiguous.
inline constexpr Formatter format;

/// Each item as `describe` gives it, with `separator` between.
template <class Range, class Describe>
std::string join(const Range& items, std::string_view separator, Describe describe) {
  std::string joined;
  std::string_view before;
  for (const auto& item : items) {
    joined.append(before).append(describe(item));
    before = separator;
  }
  return joined;
}

template <class Range>
std::string join(const Range& items, std::string_view separator) {
  return join(items, separator, [](std::string_view item) { return item; });
}

/// "1 argument", "2 arguments".
std::string count_of(std::size_t count, std::string_view noun);

/// "512 B", "1.5 KiB", "80 GiB".
std::string human_bytes(std::size_t bytes);

}  // namespace ptxrt::support
