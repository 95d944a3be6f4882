#pragma once

#include <compare>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

namespace ptxrt {

/// A version of CUDA (12.4) or of the PTX instruction set (8.4).
struct Version {
  int major = 0;
  int minor = 0;

  /// Parses "12.4" or "12"; returns nullopt for other text.
  static std::optional<Version> parse(std::string_view text);

  auto operator<=>(const Version&) const = default;
};

std::string to_string(Version version);
std::ostream& operator<<(std::ostream& out, Version version);

/// ptxrt's own version, such as "0.1.0".
std::string_view library_version();

}  // namespace ptxrt
