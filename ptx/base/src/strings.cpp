#include "support/strings.hpp"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <memory>

#include "ptxrt/error.hpp"
#include "support/format.hpp"

namespace ptxrt::support {
namespace {

/// `bytes` start with a byte-order mark. Half a surrogate pair becomes U+FFFD, and an incomplete
/// character at the end is dropped.
std::string from_utf16(std::string bytes) {
  iconv_t opened = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    throw Error(ErrorKind::unsupported, "this system's iconv lacks UTF-16: save the file as UTF-8");
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);

  std::string text(bytes.size() / 2 * 3, '\0');  // Two bytes never become more than three.
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  while (iconv(converter.get(), &in, &in_left, &out, &out_left) == SIZE_MAX && errno == EILSEQ) {
    std::copy_n(bytes.starts_with("\xFF\xFE") ? "\xFD\xFF" : "\xFF\xFD", 2, in);
  }
  text.resize(text.size() - out_left);
  return text;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n\f\v";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_until(std::string_view& text, char separator) {
  const auto before = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(before.size() + 1, text.size()));
  return before;
}

bool is_identifier(std::string_view text) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, [&](char c) {
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  });
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts(std::count(text.begin(), text.end(), separator) + 1);
  for (auto& part : parts) part = take_until(text, separator);
  return parts;
}

std::string indented_lines(std::string_view text) {
  std::string indented;
  while (!text.empty()) {
    const auto line = take_until(text, '\n');
    if (!trim(line).empty()) indented.append("\n  ").append(line);
  }
  return indented;
}

std::string excerpt(std::string_view text, std::size_t most) {
  std::string shown;
  for (const char c : text.substr(0, most)) {
    if (c >= ' ' && c <= '~') {
      shown += c;
    } else {
      shown += format("\\x{:02X}", static_cast<unsigned char>(c));
    }
  }
  if (text.size() > most) shown += "...";
  return shown;
}

std::string printable(std::string_view text) {
  std::string shown(text);
  for (char& c : shown) {
    if (c == '\t') c = ' ';
    if (static_cast<unsigned char>(c) < ' ' || c == '\x7F') c = '?';
  }
  return shown;
}

std::string unescaped(std::string_view literal) {
  std::string text(take_until(literal, '\\'));
  while (!literal.empty()) {
    const auto octal = parse_number<unsigned char>(literal.substr(0, 3), 8);
    text += octal ? static_cast<char>(*octal) : literal.front();
    literal.remove_prefix(std::min<std::size_t>(octal ? 3 : 1, literal.size()));
    text += take_until(literal, '\\');
  }
  return text;
}

bool is_utf16(std::string_view text) {
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
}

std::string without_byte_order_mark(std::string text) {
  if (is_utf16(text)) return from_utf16(std::move(text));
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

}  // namespace ptxrt::support
