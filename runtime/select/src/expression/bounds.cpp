// Interval arithmetic on expressions. It lets a search drop `X * Y * Z <= 1024` once X * Y is too
// large, whatever Z may be. A form that it does not know can have any value.
#include <algorithm>
#include <cmath>

#include "expression/tree.hpp"

namespace ptxrt::detail::expression {
namespace {

/// Beyond 2^53 a double cannot hold every integer, so a bound there is moved outwards.
Interval widened(double low, double high) {
  constexpr double exact = 0x1p53;
  if (std::isnan(low) || std::isnan(high)) return Interval::anything();
  return {low <= -exact ? -HUGE_VAL : std::min(low, exact - 1),
          high >= exact ? HUGE_VAL : std::max(high, 1 - exact)};
}

Interval truth(bool always, bool never) { return {always ? 1.0 : 0.0, never ? 0.0 : 1.0}; }

Interval hull(const Interval& a, const Interval& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

Interval product_of(const Interval& a, const Interval& b) {
  const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  const auto [low, high] = std::minmax(
      {times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
  return widened(low, high);
}

Interval bounds_of(Operator by, const Interval& a, const Interval& b) {
  const bool are_apart = a.high < b.low || b.high < a.low;
  const bool are_same = a.low == b.high && a.high == b.low;
  switch (by) {
    case Operator::add:
      return widened(a.low + b.low, a.high + b.high);
    case Operator::subtract:
      return widened(a.low - b.high, a.high - b.low);
    case Operator::multiply:
      return product_of(a, b);
    case Operator::divide:
    case Operator::floor_divide:
      if (a.low < 0 || b.low <= 0) return Interval::anything();
      return widened(std::floor(a.low / b.high) - 1, a.high / b.low);
    case Operator::equal:
      return truth(are_same, are_apart);
    case Operator::not_equal:
      return truth(are_apart, are_same);
    case Operator::less:
      return truth(a.high < b.low, a.low >= b.high);
    case Operator::less_equal:
      return truth(a.high <= b.low, a.low > b.high);
    case Operator::greater:
      return bounds_of(Operator::less, b, a);
    case Operator::greater_equal:
      return bounds_of(Operator::less_equal, b, a);
    default:
      return Interval::anything();
  }
}

}  // namespace

Interval Interval::anything() { return {-HUGE_VAL, HUGE_VAL}; }

Interval Interval::of(const Value& value) {
  return value.is_number() ? widened(value.as_real(), value.as_real()) : anything();
}

Interval bounds_of(const Node& node, std::span<const Interval> slots) {
  const auto operand = [&](std::size_t index) { return bounds_of(*node.operands[index], slots); };
  switch (node.kind) {
    case Node::Kind::constant:
      return Interval::of(node.constant);
    case Node::Kind::name:
      return slots[node.slot];
    case Node::Kind::binary:
      return bounds_of(node.by, operand(0), operand(1));
    case Node::Kind::logical_not: {
      const Interval inner = operand(0);
      return truth(inner.is_false(), inner.is_true());
    }
    case Node::Kind::logical_and: {
      const Interval left = operand(0);
      if (left.is_false()) return left;
      return left.is_true() ? operand(1) : hull({0, 0}, operand(1));
    }
    case Node::Kind::logical_or: {
      const Interval left = operand(0);
      if (left.is_true()) return left;
      return left.is_false() ? operand(1) : hull(left, operand(1));
    }
    default:
      return Interval::anything();
  }
}

}  // namespace ptxrt::detail::expression
