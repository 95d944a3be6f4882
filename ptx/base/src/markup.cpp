#include "support/markup.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::support {
namespace {

/// The length of the character that `text` starts with, or 0 if that is not valid UTF-8 or is a
/// control character, which HTML and XML do not allow.
std::size_t printable_size(std::string_view text) {
  const auto byte = [text](std::size_t at) -> unsigned {
    return at < text.size() ? static_cast<unsigned char>(text[at]) : 0;
  };
  const int size = std::countl_one(static_cast<unsigned char>(text.front()));
  if (size == 0)
    return contains("\t\n\r", text.substr(0, 1)) || (byte(0) >= ' ' && byte(0) != 0x7F) ? 1 : 0;
  if (size == 1 || size > 4) return 0;
  unsigned code = byte(0) & (0x7FU >> size);
  for (int at = 1; at < size; ++at) {
    if (byte(at) >> 6U != 2) return 0;
    code = code << 6U | (byte(at) & 0x3FU);
  }
  constexpr std::array<unsigned, 3> least{0xA0, 0x800, 0x10000};
  const bool reserved = (code >= 0xD800 && code <= 0xDFFF) || code == 0xFFFE || code == 0xFFFF;
  return code >= least.at(size - 2) && code <= 0x10FFFF && !reserved ? size : 0;
}

}  // namespace

std::string markup_escaped(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::size_t size = printable_size(text);
    if (size == 0) {
      safe += excerpt(text.substr(0, 1));
    } else if (contains("&<>\"'", text.substr(0, 1))) {
      safe += format("&#{};", static_cast<int>(text.front()));
    } else {
      safe += text.substr(0, size);
    }
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return safe;
}

std::string json_quoted(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const std::size_t size = printable_size(text);
    const unsigned first = static_cast<unsigned char>(text.front());
    if (size == 0 || first < ' ' || first == '"' || first == '\\') {
      quoted += format("\\u{:04x}", first < 0x80 ? first : 0xFFFD);
    } else {
      quoted += text.substr(0, size);
    }
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return quoted + '"';
}

}  // namespace ptxrt::support
