#include "ptxrt/ptx/lexer.hpp"

#include <algorithm>
#include <array>

#include "support/strings.hpp"

namespace ptxrt::ptx {
namespace {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr auto name_bytes = [] {
  std::array<bool, 256> table{};
  for (std::size_t byte = 0; byte < 128; ++byte) {
    const auto c = static_cast<char>(byte);
    table[byte] =
        (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$';
  }
  return table;
}();

bool in_name(char c) { return name_bytes[static_cast<unsigned char>(c)]; }

}  // namespace

Lexer::Lexer(std::string_view text, std::size_t first_line) : text_(text), line_(first_line) {
  scan();
}

bool Lexer::accept(char symbol) {
  if (!ahead_.is(symbol)) return false;
  scan();
  return true;
}

bool Lexer::accept(std::string_view text) {
  if (ahead_.text != text) return false;
  scan();
  return true;
}

std::optional<std::uint64_t> Lexer::accept_integer() {
  const auto value = ahead_.kind == TokenKind::number ? parse_integer(ahead_.text) : std::nullopt;
  if (value) scan();
  return value;
}

void Lexer::skip_line(std::size_t line) {
  while (ahead_.kind != TokenKind::end && ahead_.line == line) scan();
}

inline char Lexer::at(std::size_t offset) const {
  return offset < text_.size() ? text_[offset] : '\0';
}

inline void Lexer::skip_blanks() {
  while (position_ < text_.size()) {
    const char c = text_[position_];
    if (static_cast<unsigned char>(c) <= ' ') {
      if (c == '\n') ++line_;
      ++position_;
    } else if (c == '#' || (c == '/' && at(position_ + 1) == '/')) {
      position_ = std::min(text_.find('\n', position_), text_.size());
    } else if (c == '/' && at(position_ + 1) == '*') {
      const auto close = text_.find("*/", position_ + 2);
      const auto end = close == std::string_view::npos ? text_.size() : close + 2;
      line_ += std::ranges::count(text_.substr(position_, end - position_), '\n');
      position_ = end;
    } else {
      return;
    }
  }
}

inline std::size_t Lexer::end_of_name(std::size_t from) const {
  while (in_name(at(from))) ++from;
  return from;
}

std::size_t Lexer::end_of_number() const {
  std::size_t end = end_of_name(position_);
  if (at(end) == '.') end = end_of_name(end + 1);
  const bool decimal = at(position_) != '0' || at(position_ + 1) == '.';
  const bool exponent = at(end - 1) == 'e' || at(end - 1) == 'E';
  if (decimal && exponent && (at(end) == '+' || at(end) == '-')) end = end_of_name(end + 1);
  return end;
}

/// Compilers write Windows paths without escapes, so a backslash cannot hide the closing quote.
std::size_t Lexer::end_of_string() const {
  const auto end = std::min(text_.find_first_of("\"\n", position_ + 1), text_.size());
  return at(end) == '"' ? end + 1 : end;
}

void Lexer::scan() {
  skip_blanks();
  const char first = at(position_);
  std::size_t end = position_ + 1;
  TokenKind kind = TokenKind::symbol;
  if (position_ == text_.size()) {
    kind = TokenKind::end;
    end = position_;
  } else if (is_digit(first)) {
    kind = TokenKind::number;
    end = end_of_number();
  } else if (in_name(first) || (first == '%' && in_name(at(end)))) {
    kind = TokenKind::word;
    end = end_of_name(end);
  } else if (first == '.' && in_name(at(end))) {
    kind = TokenKind::dotted;
    end = end_of_name(end);
    while (at(end) == ':' && at(end + 1) == ':') end = end_of_name(end + 2);
  } else if (first == '"') {
    kind = TokenKind::string;
    end = end_of_string();
  }
  ahead_ = {kind, {text_.data() + position_, end - position_}, line_};
  position_ = end;
}

std::optional<std::uint64_t> parse_integer(std::string_view literal) {
  if (literal.ends_with('U')) literal.remove_suffix(1);
  int base = 10;
  if (support::consume(literal, "0x") || support::consume(literal, "0X")) {
    base = 16;
  } else if (support::consume(literal, "0b") || support::consume(literal, "0B")) {
    base = 2;
  } else if (literal.starts_with('0')) {
    base = 8;
  }
  return support::parse_number<std::uint64_t>(literal, base);
}

}  // namespace ptxrt::ptx
