#include "expression.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

using Integer = std::int64_t;

/// An operator's result; nullopt after an overflow or a division by zero.
using MaybeInteger = std::optional<Integer>;

struct Operator {
  std::string_view symbol;
  int precedence;  ///< Higher binds tighter; 0 for a function.
  MaybeInteger (*apply)(Integer, Integer);
};

bool divides(Integer a, Integer b) {
  return b != 0 && (b != -1 || a != std::numeric_limits<Integer>::min());
}

// Longer symbols come before their prefixes.
constexpr auto operators = std::to_array<Operator>({
    {"||", 1, [](Integer a, Integer b) -> MaybeInteger { return a != 0 || b != 0; }},
    {"&&", 2, [](Integer a, Integer b) -> MaybeInteger { return a != 0 && b != 0; }},
    {"==", 3, [](Integer a, Integer b) -> MaybeInteger { return a == b; }},
    {"!=", 3, [](Integer a, Integer b) -> MaybeInteger { return a != b; }},
    {"<=", 4, [](Integer a, Integer b) -> MaybeInteger { return a <= b; }},
    {">=", 4, [](Integer a, Integer b) -> MaybeInteger { return a >= b; }},
    {"<", 4, [](Integer a, Integer b) -> MaybeInteger { return a < b; }},
    {">", 4, [](Integer a, Integer b) -> MaybeInteger { return a > b; }},
    {"+", 5,
     [](Integer a, Integer b) { return __builtin_add_overflow(a, b, &a) ? MaybeInteger() : a; }},
    {"-", 5,
     [](Integer a, Integer b) { return __builtin_sub_overflow(a, b, &a) ? MaybeInteger() : a; }},
    {"*", 6,
     [](Integer a, Integer b) { return __builtin_mul_overflow(a, b, &a) ? MaybeInteger() : a; }},
    {"/", 6, [](Integer a, Integer b) { return divides(a, b) ? a / b : MaybeInteger(); }},
    {"%", 6, [](Integer a, Integer b) { return divides(a, b) ? a % b : MaybeInteger(); }},
    {"min", 0, [](Integer a, Integer b) -> MaybeInteger { return std::min(a, b); }},
    {"max", 0, [](Integer a, Integer b) -> MaybeInteger { return std::max(a, b); }},
    {"ceil_div", 0,
     [](Integer a, Integer b) { return b > 0 ? a / b + (a % b > 0 ? 1 : 0) : MaybeInteger(); }},
});

const Operator* operator_named(std::string_view symbol) {
  const auto* found = std::ranges::find(operators, symbol, &Operator::symbol);
  return found != operators.end() ? found : nullptr;
}

Expression constant(Integer value) {
  return [value](const Variant&, const Dim3&) { return value; };
}

class ExpressionParser {
 public:
  ExpressionParser(const std::string& option, const std::string& text)
      : subject_(support::format("{} '{}'", option, support::excerpt(text, 80))), rest_(text) {
    if (text.size() > 1000) refuse("it is longer than 1000 characters");
  }

  std::vector<Expression> list(std::size_t most) {
    std::vector<Expression> all{binary(1)};
    while (all.size() < most && take(",")) all.push_back(binary(1));
    if (!support::trim(rest_).empty())
      refuse(support::format("'{}' is left over", support::excerpt(rest_)));
    return all;
  }

 private:
  [[noreturn]] void refuse(std::string_view problem) const {
    throw Error(ErrorKind::usage, support::format("{}: {}", subject_, problem));
  }

  bool take(std::string_view symbol) {
    rest_ = support::trim(rest_);
    return support::consume(rest_, symbol);
  }

  void expect(std::string_view symbol) {
    if (!take(symbol)) refuse(support::format("'{}' is missing", symbol));
  }

  [[nodiscard]] Expression combine(const Operator& by, const Expression& left,
                                   const Expression& right) const {
    return [&by, left, right, subject = subject_](const Variant& variant,
                                                  const Dim3& problem) -> Integer {
      const Integer a = left(variant, problem);
      if ((by.symbol == "&&" && a == 0) || (by.symbol == "||" && a != 0)) return a != 0 ? 1 : 0;
      const Integer b = right(variant, problem);
      if (const MaybeInteger result = by.apply(a, b)) return *result;
      throw Error(ErrorKind::usage, support::format("{}: for {}, {} {} {} has no value", subject,
                                                    to_string(variant), a, by.symbol, b));
    };
  }

  Expression binary(int precedence) {
    Expression left = operand();
    for (;;) {
      rest_ = support::trim(rest_);
      const auto* next = std::ranges::find_if(
          operators, [this](const Operator& o) { return rest_.starts_with(o.symbol); });
      if (next == operators.end() || next->precedence < precedence) return left;
      take(next->symbol);
      left = combine(*next, left, binary(next->precedence + 1));
    }
  }

  Expression operand() {
    if (take("-")) return combine(*operator_named("-"), constant(0), operand());
    if (take("!")) return combine(*operator_named("=="), constant(0), operand());
    if (take("(")) {
      Expression inner = binary(1);
      expect(")");
      return inner;
    }
    const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    const std::string word(rest_.begin(), std::ranges::find_if_not(rest_, in_word));
    rest_.remove_prefix(word.size());
    if (word.empty()) refuse("a number or a name is missing");
    if (const auto number = support::parse_number<Integer>(word)) return constant(*number);
    if (std::isdigit(word[0]) != 0) refuse(word + " is not a whole number of 64 bits");
    return take("(") ? call(word) : named(word);
  }

  Expression call(const std::string& name) {
    const Operator* function = operator_named(name);
    if (function == nullptr) refuse(name + " is not one of the functions min, max and ceil_div");
    const Expression first = binary(1);
    expect(",");
    const Expression second = binary(1);
    expect(")");
    return combine(*function, first, second);
  }

  [[nodiscard]] Expression named(const std::string& name) const {
    return [name, subject = subject_](const Variant& variant, const Dim3& problem) {
      if (variant.values().contains(name)) return variant[name];
      if (name == "size" || name == "size_x") return problem.x;
      if (name == "size_y") return problem.y;
      if (name == "size_z") return problem.z;
      throw Error(ErrorKind::usage,
                  support::format("{}: {} is neither a parameter nor size, size_y or size_z",
                                  subject, name));
    };
  }

  std::string subject_;
  std::string_view rest_;
};

}  // namespace

std::vector<Expression> parse_expressions(const std::string& option, const std::string& text,
                                          std::size_t most) {
  return ExpressionParser(option, text).list(most);
}

Dim3 evaluate(const std::vector<Expression>& extent, const Variant& variant, const Dim3& problem) {
  const auto side = [&](std::size_t axis) {
    return axis < extent.size() ? extent[axis](variant, problem) : 1;
  };
  return {side(0), side(1), side(2)};
}

Dim3 parse_extent(std::string_view option, const std::string& text) {
  const auto parts = support::split(text, ',');
  std::array<std::int64_t, 3> extent{1, 1, 1};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto number = support::parse_number<std::int64_t>(parts[i]);
    if (!number || i == extent.size()) {
      throw Error(ErrorKind::usage,
                  support::format("{} is '{}', but must be X, X,Y or X,Y,Z", option, text));
    }
    extent.at(i) = *number;
  }
  return {extent[0], extent[1], extent[2]};
}

}  // namespace ptxrt::cli
