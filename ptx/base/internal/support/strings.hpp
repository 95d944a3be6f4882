// Small helpers for parsing text.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ptxrt::support {

std::string_view trim(std::string_view text);

std::string lower_case(std::string_view text);

/// Whether `text` is a C identifier.
bool is_identifier(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Removes `prefix` from `text` and returns true, if it is there.
bool consume(std::string_view& text, std::string_view prefix);

/// Removes everything through the first `separator`, or all of `text`; returns what stood before.
std::string_view take_until(std::string_view& text, char separator);

/// `text` with `to` in place of each `from`.
std::string replaced(std::string text, std::string_view from, std::string_view to);

std::vector<std::string_view> split(std::string_view text, char separator);

/// Each line of `text` that is not blank, after a newline and two spaces: details under a headline.
std::string indented_lines(std::string_view text);

/// The start of `text`, with anything unprintable escaped, for quoting in a message.
std::string excerpt(std::string_view text, std::size_t most = 40);

/// Replaces control characters, so that text from a file cannot send escape codes to a terminal.
std::string printable(std::string_view text);

/// The text of a C string literal's inside: "é" from "\303\251".
std::string unescaped(std::string_view literal);

/// Whether `text` starts with the byte-order mark of UTF-16.
bool is_utf16(std::string_view text);

/// UTF-8 without a byte-order mark, from UTF-8 or from UTF-16 with a mark.
std::string without_byte_order_mark(std::string text);

/// The number that makes up the whole of `text`.
template <class Number, class... Base>
std::optional<Number> parse_number(std::string_view text, Base... base) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number, base...);
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  return number;
}

}  // namespace ptxrt::support
