#include "ptxrt/version.hpp"

#include <ostream>

#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {

std::optional<Version> Version::parse(std::string_view text) {
  const auto parts = support::split(text, '.');
  const auto major = support::parse_number<unsigned short>(parts[0]);
  const auto minor = support::parse_number<unsigned short>(parts.size() > 1 ? parts[1] : "0");
  if (parts.size() > 2 || !major || !minor) return std::nullopt;
  return Version{*major, *minor};
}

std::string to_string(Version version) {
  return support::format("{}.{}", version.major, version.minor);
}

std::ostream& operator<<(std::ostream& out, Version version) { return out << to_string(version); }

std::string_view library_version() { return PTXRT_VERSION; }

}  // namespace ptxrt
