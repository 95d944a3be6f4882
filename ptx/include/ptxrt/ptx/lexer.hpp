#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ptxrt::ptx {

enum class TokenKind {
  end,
  word,    ///< ld, %r1, $L__BB0_2
  dotted,  ///< .entry, .f32, .shared::cta; so `ld.global.f32` is three tokens
  number,  ///< 12, 0xFF, 0f3F800000, 1.5e-3
  string,  ///< "k.cu", with its quotes
  symbol,  ///< any other single byte
};

struct Token {
  TokenKind kind = TokenKind::end;
  std::string_view text{};
  std::size_t line = 1;

  [[nodiscard]] bool is(char symbol) const {
    return kind == TokenKind::symbol && text.front() == symbol;
  }
};

/// Splits PTX into tokens, skipping comments and `#` lines. Never fails, and never allocates.
class Lexer {
 public:
  explicit Lexer(std::string_view text, std::size_t first_line = 1);

  [[nodiscard]] const Token& peek() const { return ahead_; }

  Token next() {
    const Token token = ahead_;
    scan();
    return token;
  }

  /// Consumes the next token if it equals the argument.
  bool accept(char symbol);
  bool accept(std::string_view text);

  /// Consumes the next token if it is an integer, and returns its value.
  std::optional<std::uint64_t> accept_integer();

  /// Skips the remaining tokens of line number `line`.
  void skip_line(std::size_t line);

 private:
  void scan();
  void skip_blanks();
  [[nodiscard]] char at(std::size_t offset) const;
  [[nodiscard]] std::size_t end_of_name(std::size_t from) const;
  [[nodiscard]] std::size_t end_of_number() const;
  [[nodiscard]] std::size_t end_of_string() const;

  std::string_view text_;
  std::size_t position_ = 0;
  std::size_t line_;
  Token ahead_;
};

/// Parses a decimal, hexadecimal, octal or binary literal, with or without the suffix U.
std::optional<std::uint64_t> parse_integer(std::string_view literal);

}  // namespace ptxrt::ptx
