// A parsed expression, and its evaluation.
#pragma once

#include <set>

#include "expression/value.hpp"
#include "ptxrt/expression.hpp"

namespace ptxrt::detail {
namespace expression {

struct Node;
using NodePointer = std::shared_ptr<const Node>;

struct Node {
  enum class Kind {
    constant,
    name,
    binary,
    call,
    list,
    logical_not,
    logical_and,    ///< As in Python, the value is that of the operand which decides.
    logical_or,     ///< Likewise.
    conditional,    ///< The operands are the condition, and the values if true and if false.
    comprehension,  ///< The operands are the list, the element and perhaps a filter.
  };

  Kind kind = Kind::constant;
  std::vector<NodePointer> operands{};
  Value constant{};
  Operator by{};
  const Builtin* function = nullptr;
  std::size_t slot = 0;  ///< Of a name, or of a comprehension's variable.

  std::set<std::size_t> free_slots{};  ///< The names that this node reads.
  std::size_t height = 1;
};

/// The closed range that a value lies in. A truth value is 0 or 1.
struct Interval {
  double low;
  double high;

  static Interval anything();
  static Interval of(const Value& value);
  [[nodiscard]] bool is_false() const { return low == 0 && high == 0; }
  [[nodiscard]] bool is_true() const { return low > 0 || high < 0; }
};

/// Interval arithmetic: bounds the node's value, given bounds for the name in each slot.
Interval bounds_of(const Node& node, std::span<const Interval> slots);

}  // namespace expression

struct ExpressionTree {
  std::string text;
  std::string subject;             ///< The origin and the start of the text, for messages.
  std::vector<std::string> names;  ///< By slot.
  expression::NodePointer root;
  bool c_division = false;
  bool has_slash = false;

  /// The value of the root or of a node below it. A slot is null if its name has no value. Throws
  /// NoValue.
  [[nodiscard]] expression::Value evaluate(const expression::Node& node,
                                           std::span<const expression::Value*> slots) const;

  [[noreturn]] void refuse(std::string_view problem) const;
  [[noreturn]] void refuse(const expression::NoValue& failure, const Variant& variant) const;
};

ExpressionTree parse_expression(std::string text, const ExpressionOptions& options);

}  // namespace ptxrt::detail
