#include "expression/value.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail::expression {
namespace {

using Integer = std::int64_t;
using MaybeValue = std::optional<Value>;  // nullopt after an overflow or a division by zero
using Arguments = std::span<const Value>;

std::string quoted(const Value& value) {
  const std::string text = support::excerpt(value.to_setting());
  return value.kind() == Value::Kind::text ? "'" + text + "'" : text;
}

bool are_integers(const Value& a, const Value& b) {
  return a.kind() == Value::Kind::integer && b.kind() == Value::Kind::integer;
}

bool are_equal(const Value& a, const Value& b) {
  if (are_integers(a, b)) return a.as_integer() == b.as_integer();
  if (a.is_number() && b.is_number()) return a.as_real() == b.as_real();
  if (a.kind() != b.kind()) return false;
  if (a.kind() == Value::Kind::text) return a.to_setting() == b.to_setting();
  return std::equal(a.as_list().begin(), a.as_list().end(), b.as_list().begin(), b.as_list().end(),
                    are_equal);
}

bool is_less(const Value& a, const Value& b) {
  return are_integers(a, b) ? a.as_integer() < b.as_integer() : a.as_real() < b.as_real();
}

MaybeValue finite(double number) {
  return std::isfinite(number) ? MaybeValue(Value::real(number)) : std::nullopt;
}

MaybeValue integer_power(Integer base, Integer exponent) {
  Integer result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 != 0 && __builtin_mul_overflow(result, base, &result)) return std::nullopt;
    if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) return std::nullopt;
  }
  return Value::integer(result);
}

MaybeValue real_arithmetic(Operator by, double a, double b) {
  const auto remainder = [&] {
    const double rest = std::fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  };
  switch (by) {
    case Operator::add:
      return finite(a + b);
    case Operator::subtract:
      return finite(a - b);
    case Operator::multiply:
      return finite(a * b);
    case Operator::divide:
      return finite(a / b);
    case Operator::floor_divide:
      return finite(std::round((a - remainder()) / b));
    case Operator::modulo:
      return finite(remainder());
    case Operator::power:
      return finite(std::pow(a, b));
    default:
      return std::nullopt;
  }
}

MaybeValue integer_division(Operator by, Integer a, Integer b, bool c_division) {
  if (b == 0 || (b == -1 && a == std::numeric_limits<Integer>::min())) return std::nullopt;
  if (by == Operator::divide)
    return c_division ? Value::integer(a / b)
                      : Value::real(static_cast<double>(a) / static_cast<double>(b));
  const bool was_rounded_up = a % b != 0 && (a < 0) != (b < 0);
  if (by == Operator::floor_divide) return Value::integer(a / b - (was_rounded_up ? 1 : 0));
  return Value::integer(a % b + (was_rounded_up && !c_division ? b : 0));
}

MaybeValue integer_arithmetic(Operator by, Integer a, Integer b, bool c_division) {
  Integer result = 0;
  const auto unless = [&result](bool overflowed) {
    return overflowed ? std::nullopt : MaybeValue(Value::integer(result));
  };
  switch (by) {
    case Operator::add:
      return unless(__builtin_add_overflow(a, b, &result));
    case Operator::subtract:
      return unless(__builtin_sub_overflow(a, b, &result));
    case Operator::multiply:
      return unless(__builtin_mul_overflow(a, b, &result));
    case Operator::power:
      return b >= 0 ? integer_power(a, b)
                    : real_arithmetic(by, static_cast<double>(a), static_cast<double>(b));
    case Operator::bit_and:
      return Value::integer(a & b);
    case Operator::bit_or:
      return Value::integer(a | b);
    case Operator::bit_xor:
      return Value::integer(a ^ b);
    case Operator::shift_left:
      return unless(b < 0 || b > 62 || __builtin_mul_overflow(a, Integer{1} << b, &result));
    case Operator::shift_right:
      return b < 0 ? std::nullopt : MaybeValue(Value::integer(a >> std::min<Integer>(b, 63)));
    default:
      return integer_division(by, a, b, c_division);
  }
}

MaybeValue element_of(const Value::List& list, Integer index) {
  if (index < 0) index += std::ssize(list);
  return index >= 0 && index < std::ssize(list) ? MaybeValue(list[index]) : std::nullopt;
}

Value concatenated(Value::List first, const Value::List& second) {
  first.insert(first.end(), second.begin(), second.end());
  return Value::list(std::move(first));
}

MaybeValue try_apply(Operator by, const Value& a, const Value& b, bool c_division) {
  switch (by) {
    case Operator::equal:
    case Operator::not_equal:
      return Value::boolean(are_equal(a, b) == (by == Operator::equal));
    case Operator::less:
    case Operator::greater_equal:
      return Value::boolean(is_less(a, b) == (by == Operator::less));
    case Operator::greater:
    case Operator::less_equal:
      return Value::boolean(is_less(b, a) == (by == Operator::greater));
    case Operator::in:
      return Value::boolean(
          std::ranges::any_of(b.as_list(), [&](const Value& item) { return are_equal(a, item); }));
    case Operator::subscript:
      return element_of(a.as_list(), b.as_integer());
    default:
      if (are_integers(a, b))
        return integer_arithmetic(by, a.as_integer(), b.as_integer(), c_division);
      if (by == Operator::add && a.kind() == Value::Kind::list)
        return concatenated(a.as_list(), b.as_list());
      return real_arithmetic(by, a.as_real(), b.as_real());
  }
}

/// The operands of min or max: the arguments, or the elements of the only one.
Arguments operands_of(Arguments arguments) {
  const Arguments operands = arguments.size() == 1 ? arguments[0].as_list() : arguments;
  if (operands.empty()) throw NoValue{"an empty list has no least or greatest element"};
  return operands;
}

Value range_of(Arguments arguments) {
  const Integer stop = arguments[arguments.size() == 1 ? 0 : 1].as_integer();
  const Integer step = arguments.size() == 3 ? arguments[2].as_integer() : 1;
  if (step == 0) throw NoValue{"the step of a range cannot be 0"};
  Value::List items;
  Integer at = arguments.size() == 1 ? 0 : arguments[0].as_integer();
  while ((step > 0 ? at < stop : at > stop) && items.size() <= max_list_size) {
    items.push_back(Value::integer(at));
    if (__builtin_add_overflow(at, step, &at)) break;
  }
  return Value::list(std::move(items));
}

Value ceil_div_of(Arguments arguments) {
  const Integer a = arguments[0].as_integer();
  const Integer b = arguments[1].as_integer();
  if (b <= 0) throw NoValue{support::format("ceil_div({}, {}) has no value", a, b)};
  return Value::integer(a / b + (a % b > 0 ? 1 : 0));
}

Value sum_of(Arguments arguments) {
  Value sum;
  for (const Value& item : arguments[0].as_list()) sum = apply(Operator::add, sum, item);
  return sum;
}

Value rounded(const Value& number, double (*round)(double)) {
  if (number.kind() == Value::Kind::integer) return number;
  return Value::integer(Value::real(round(number.as_real())).as_integer());
}

Value real_function(const Value& number, double (*function)(double)) {
  if (const MaybeValue result = finite(function(number.as_real()))) return *result;
  throw NoValue{support::format("{} is outside the function's domain", quoted(number))};
}

constexpr auto builtin_table = std::to_array<Builtin>({
    {"abs", 1, 1,
     [](Arguments a) { return is_less(a[0], {}) ? apply(Operator::subtract, {}, a[0]) : a[0]; }},
    {"all", 1, 1,
     [](Arguments a) {
       return Value::boolean(std::ranges::all_of(a[0].as_list(), &Value::is_true));
     }},
    {"any", 1, 1,
     [](Arguments a) {
       return Value::boolean(std::ranges::any_of(a[0].as_list(), &Value::is_true));
     }},
    {"ceil", 1, 1, [](Arguments a) { return rounded(a[0], std::ceil); }},
    {"ceil_div", 2, 2, ceil_div_of},
    {"float", 1, 1, [](Arguments a) { return Value::real(a[0].as_real()); }},
    {"floor", 1, 1, [](Arguments a) { return rounded(a[0], std::floor); }},
    {"int", 1, 1, [](Arguments a) { return rounded(a[0], std::trunc); }},
    {"len", 1, 1, [](Arguments a) { return Value::integer(std::ssize(a[0].as_list())); }},
    {"list", 1, 1, [](Arguments a) { return Value::list(a[0].as_list()); }},
    {"log2", 1, 1, [](Arguments a) { return real_function(a[0], std::log2); }},
    {"max", 1, max_list_size,
     [](Arguments a) { return std::ranges::max(operands_of(a), is_less); }},
    {"min", 1, max_list_size,
     [](Arguments a) { return std::ranges::min(operands_of(a), is_less); }},
    {"range", 1, 3, range_of},
    {"sqrt", 1, 1, [](Arguments a) { return real_function(a[0], std::sqrt); }},
    {"sum", 1, 1, sum_of},
});

}  // namespace

Value Value::text(std::string text) {
  return {Kind::text, 0, 0, std::make_shared<const std::string>(std::move(text))};
}

Value Value::list(List items) {
  if (items.size() > max_list_size)
    throw NoValue{support::format("a list has more than {} elements", max_list_size)};
  return {Kind::list, 0, 0, std::make_shared<const List>(std::move(items))};
}

Value Value::of_setting(const std::string& setting) {
  if (const auto number = support::parse_number<Integer>(setting)) return integer(*number);
  if (const auto number = support::parse_number<double>(setting); number && std::isfinite(*number))
    return real(*number);
  if (setting == "true" || setting == "false") return boolean(setting == "true");
  return text(setting);
}

bool Value::is_true() const {
  if (is_number()) return integer_ != 0 || real_ != 0;
  return kind_ == Kind::list ? !as_list().empty() : !to_setting().empty();
}

std::int64_t Value::as_integer() const {
  if (kind_ == Kind::integer) return integer_;
  if (kind_ == Kind::real && std::trunc(real_) == real_ && std::abs(real_) < 0x1p63)
    return static_cast<Integer>(real_);
  throw NoValue{quoted(*this) + " is not a whole number"};
}

double Value::as_real() const {
  if (!is_number()) throw NoValue{quoted(*this) + " is not a number"};
  return kind_ == Kind::real ? real_ : static_cast<double>(integer_);
}

const Value::List& Value::as_list() const {
  if (kind_ != Kind::list) throw NoValue{quoted(*this) + " is not a list"};
  return *static_cast<const List*>(content_.get());
}

std::string Value::to_setting() const {
  if (kind_ == Kind::integer) return std::to_string(integer_);
  if (kind_ == Kind::text) return *static_cast<const std::string*>(content_.get());
  if (kind_ == Kind::list) return "[" + support::join(as_list(), ", ", quoted) + "]";
  const std::string digits = support::format("{}", real_);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

std::string_view symbol_of(Operator by) {
  constexpr auto symbols =
      std::to_array<std::string_view>({"+",  "-",  "*",  "/",  "//", "%",  "**", "&",  "|",  "^",
                                       "<<", ">>", "==", "!=", "<",  "<=", ">",  ">=", "in", "at"});
  return symbols.at(static_cast<std::size_t>(by));
}

Value apply(Operator by, const Value& a, const Value& b, bool c_division) {
  if (MaybeValue result = try_apply(by, a, b, c_division)) return std::move(*result);
  throw NoValue{support::format("{} {} {} has no value", quoted(a), symbol_of(by), quoted(b))};
}

std::span<const Builtin> builtins() { return builtin_table; }

}  // namespace ptxrt::detail::expression
