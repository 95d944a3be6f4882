// The values of expressions, with Python's operators and functions.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace ptxrt::detail::expression {

constexpr std::size_t max_list_size = 1'000'000;

/// Thrown by an operation that has no value. It lacks the context that a message needs.
struct NoValue {
  std::string problem;
};

class Value {
 public:
  enum class Kind { integer, real, text, list };
  using List = std::vector<Value>;

  Value() = default;
  static Value integer(std::int64_t number) { return {Kind::integer, number, 0, nullptr}; }
  static Value boolean(bool truth) { return integer(truth ? 1 : 0); }
  static Value real(double number) { return {Kind::real, 0, number, nullptr}; }
  static Value text(std::string text);
  static Value list(List items);

  /// A parameter's value: a number or a truth value if it reads as one, and otherwise text.
  static Value of_setting(const std::string& setting);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_number() const { return kind_ == Kind::integer || kind_ == Kind::real; }
  [[nodiscard]] bool is_true() const;

  /// Each of these throws NoValue for a value of another kind. A real that is whole, such as 4.0,
  /// counts as an integer.
  [[nodiscard]] std::int64_t as_integer() const;
  [[nodiscard]] double as_real() const;
  [[nodiscard]] const List& as_list() const;

  /// The value as it is written in source code; text has no quotes.
  [[nodiscard]] std::string to_setting() const;

 private:
  Value(Kind kind, std::int64_t integer, double real, std::shared_ptr<const void> content)
      : kind_(kind), integer_(integer), real_(real), content_(std::move(content)) {}

  Kind kind_ = Kind::integer;
  std::int64_t integer_ = 0;
  double real_ = 0;
  std::shared_ptr<const void> content_;  ///< The std::string or the List.
};

enum class Operator {
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  power,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  in,
  subscript,
};

std::string_view symbol_of(Operator by);

/// With `c_division`, `/` and `%` of two integers round towards zero.
Value apply(Operator by, const Value& a, const Value& b, bool c_division = false);

struct Builtin {
  std::string_view name;
  std::size_t least_arguments;
  std::size_t most_arguments;
  Value (*call)(std::span<const Value> arguments);
};

std::span<const Builtin> builtins();

}  // namespace ptxrt::detail::expression
