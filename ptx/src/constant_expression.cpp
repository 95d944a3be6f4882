#include "constant_expression.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "support/strings.hpp"

namespace ptxrt::ptx {
namespace {

using Kind = Operand::Kind;

struct Constant {
  std::uint64_t bits;
  Kind kind = Kind::integer;
  bool is_unsigned = false;

  [[nodiscard]] bool is_integer() const { return kind == Kind::integer; }
  [[nodiscard]] std::int64_t as_signed() const { return static_cast<std::int64_t>(bits); }
};

using Result = std::optional<Constant>;

Constant truth(bool value) { return {value ? 1U : 0U}; }

struct BinaryOperator {
  std::string_view symbol;
  int precedence;
};

/// An operator of two characters comes before those that it starts with.
constexpr auto binary_operators = std::to_array<BinaryOperator>({
    {"||", 1},
    {"&&", 2},
    {"==", 6},
    {"!=", 6},
    {"<=", 7},
    {">=", 7},
    {"<<", 8},
    {">>", 8},
    {"|", 3},
    {"^", 4},
    {"&", 5},
    {"<", 7},
    {">", 7},
    {"+", 9},
    {"-", 9},
    {"*", 10},
    {"/", 10},
    {"%", 10},
});

/// Nothing if `symbol` is no comparison.
Result compare(std::string_view symbol, std::partial_ordering order) {
  if (symbol == "==" || symbol == "!=") return truth(std::is_eq(order) == (symbol == "=="));
  if (symbol == "<") return truth(std::is_lt(order));
  if (symbol == ">") return truth(std::is_gt(order));
  if (symbol == "<=") return truth(std::is_lteq(order));
  if (symbol == ">=") return truth(std::is_gteq(order));
  return std::nullopt;
}

Result apply_to_doubles(std::string_view symbol, double a, double b) {
  const auto constant = [](double value) {
    return Constant{std::bit_cast<std::uint64_t>(value), Kind::f64};
  };
  if (symbol == "+") return constant(a + b);
  if (symbol == "-") return constant(a - b);
  if (symbol == "*") return constant(a * b);
  if (symbol == "/") return constant(a / b);
  return compare(symbol, a <=> b);
}

Constant shifted(bool to_left, Constant value, std::uint64_t places) {
  const std::uint64_t sign = !to_left && !value.is_unsigned && value.as_signed() < 0 ? ~0ULL : 0;
  const std::uint64_t bits = value.bits ^ sign;
  value.bits = sign ^ (places >= 64 ? 0 : to_left ? bits << places : bits >> places);
  return value;
}

Result apply_to_integers(std::string_view symbol, const Constant& a, const Constant& b) {
  const bool is_unsigned = a.is_unsigned || b.is_unsigned;
  const auto constant = [&](std::uint64_t bits) {
    return Constant{bits, Kind::integer, is_unsigned};
  };
  if (symbol == "||") return truth(a.bits != 0 || b.bits != 0);
  if (symbol == "&&") return truth(a.bits != 0 && b.bits != 0);
  if (symbol == "<<" || symbol == ">>") return shifted(symbol == "<<", a, b.bits);
  if (symbol == "|") return constant(a.bits | b.bits);
  if (symbol == "^") return constant(a.bits ^ b.bits);
  if (symbol == "&") return constant(a.bits & b.bits);
  if (symbol == "+") return constant(a.bits + b.bits);
  if (symbol == "-") return constant(a.bits - b.bits);
  if (symbol == "*") return constant(a.bits * b.bits);
  if (symbol != "/" && symbol != "%")
    return compare(symbol, is_unsigned ? a.bits <=> b.bits : a.as_signed() <=> b.as_signed());
  if (b.bits == 0) return std::nullopt;
  if (symbol == "%") return Constant{a.bits % b.bits};
  if (is_unsigned) return constant(a.bits / b.bits);
  return constant(b.as_signed() == -1 ? 0 - a.bits
                                      : static_cast<std::uint64_t>(a.as_signed() / b.as_signed()));
}

Result apply(std::string_view symbol, const Constant& a, const Constant& b) {
  if (a.kind != b.kind || a.kind == Kind::f32) return std::nullopt;
  return a.is_integer() ? apply_to_integers(symbol, a, b)
                        : apply_to_doubles(symbol, std::bit_cast<double>(a.bits),
                                           std::bit_cast<double>(b.bits));
}

Result apply(char symbol, Constant value) {
  if (symbol == '+') return value;
  if (symbol == '-') {
    const std::uint64_t sign = std::uint64_t{1} << (value.kind == Kind::f32 ? 31U : 63U);
    value.bits = value.is_integer() ? 0 - value.bits : value.bits ^ sign;
    return value;
  }
  if (!value.is_integer()) return std::nullopt;
  return symbol == '!' ? truth(value.bits == 0) : Constant{~value.bits, Kind::integer, true};
}

class ExpressionParser {
 public:
  explicit ExpressionParser(Lexer& lexer) : lexer_(lexer) {}

  Result conditional(std::size_t depth) {
    const Result condition = binary(1, depth);
    if (!condition || !lexer_.accept('?')) return condition;
    const Result first = conditional(depth + 1);
    const Result second = lexer_.accept(':') ? conditional(depth + 1) : std::nullopt;
    if (!condition->is_integer() || !first || !second || first->kind != second->kind)
      return std::nullopt;
    return Constant{(condition->bits != 0 ? first : second)->bits, first->kind,
                    first->is_unsigned || second->is_unsigned};
  }

 private:
  static constexpr std::size_t max_depth = 64;

  /// Takes the next operator, if it binds at least as tightly as `precedence`.
  const BinaryOperator* take_operator(int precedence) {
    const Token& next = lexer_.peek();
    if (next.kind != TokenKind::symbol || next.is(',') || next.is(';')) return nullptr;
    for (const BinaryOperator& candidate : binary_operators) {
      Lexer ahead = lexer_;
      if (!std::ranges::all_of(candidate.symbol, [&](char c) { return ahead.accept(c); })) continue;
      if (candidate.precedence < precedence) return nullptr;
      lexer_ = ahead;
      return &candidate;
    }
    return nullptr;
  }

  Result binary(int precedence, std::size_t depth) {
    Result left = unary(depth);
    while (const BinaryOperator* found = left ? take_operator(precedence) : nullptr) {
      const Result right = binary(found->precedence + 1, depth);
      left = right ? apply(found->symbol, *left, *right) : std::nullopt;
    }
    return left;
  }

  Result unary(std::size_t depth) {
    if (depth > max_depth) return std::nullopt;
    for (const char symbol : {'+', '-', '!', '~'}) {
      if (!lexer_.accept(symbol)) continue;
      const Result value = unary(depth + 1);
      return value ? apply(symbol, *value) : std::nullopt;
    }
    if (!lexer_.accept('(')) return literal();
    const bool to_unsigned = lexer_.accept(".u64");
    if (!to_unsigned && !lexer_.accept(".s64")) {
      const Result value = conditional(depth + 1);
      return lexer_.accept(')') ? value : std::nullopt;
    }
    const Result value = lexer_.accept(')') ? unary(depth + 1) : std::nullopt;
    if (!value || !value->is_integer()) return std::nullopt;
    return Constant{value->bits, Kind::integer, to_unsigned};
  }

  Result literal() {
    if (lexer_.accept("WARP_SZ")) return Constant{32};
    if (lexer_.peek().kind != TokenKind::number) return std::nullopt;
    const std::string_view text = lexer_.peek().text;
    if (const auto value = lexer_.accept_integer())
      return Constant{*value, Kind::integer, text.ends_with('U') || *value > INT64_MAX};
    const auto prefix = support::lower_case(text.substr(0, 2));
    std::optional<std::uint64_t> bits;
    if (prefix == "0f" || prefix == "0d") {
      bits = support::parse_number<std::uint64_t>(text.substr(2), 16);
    } else if (const auto value = support::parse_number<double>(text)) {
      bits = std::bit_cast<std::uint64_t>(*value);
    }
    if (!bits) return std::nullopt;
    lexer_.next();
    return Constant{*bits, prefix == "0f" ? Kind::f32 : Kind::f64};
  }

  Lexer& lexer_;
};

}  // namespace

bool starts_constant(const Lexer& lexer) {
  Lexer ahead = lexer;
  while (std::ranges::any_of(std::string_view("+-!~("), [&](char c) { return ahead.accept(c); })) {
  }
  const Token& token = ahead.peek();
  return token.kind == TokenKind::number || token.text == "WARP_SZ" || token.text == ".s64" ||
         token.text == ".u64";
}

std::optional<Operand> parse_constant(Lexer& lexer) {
  const Result value = ExpressionParser(lexer).conditional(0);
  return value ? std::optional(Operand{.kind = value->kind, .value = value->bits}) : std::nullopt;
}

}  // namespace ptxrt::ptx
