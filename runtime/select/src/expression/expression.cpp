#include <utility>

#include "expression/tree.hpp"
#include "ptxrt/error.hpp"
#include "support/format.hpp"

namespace ptxrt {
namespace detail {
namespace expression {
namespace {

class Evaluator {
 public:
  Evaluator(const ExpressionTree& tree, std::span<const Value*> slots)
      : tree_(tree), slots_(slots) {}

  Value operator()(const Node& node) {
    spend(1);
    const auto operand = [&](std::size_t index) { return (*this)(*node.operands[index]); };
    switch (node.kind) {
      case Node::Kind::constant:
        return counted(node.constant);
      case Node::Kind::name:
        if (slots_[node.slot] == nullptr)
          throw NoValue{"there is no parameter " + tree_.names[node.slot]};
        return counted(*slots_[node.slot]);
      case Node::Kind::binary: {
        const Value left = operand(0);
        return counted(apply(node.by, left, operand(1), tree_.c_division));
      }
      case Node::Kind::call:
        return counted(node.function->call(operands_of(node)));
      case Node::Kind::list:
        return Value::list(operands_of(node));
      case Node::Kind::logical_not:
        return Value::boolean(!operand(0).is_true());
      case Node::Kind::logical_and:
      case Node::Kind::logical_or: {
        Value left = operand(0);
        return left.is_true() == (node.kind == Node::Kind::logical_or) ? left : operand(1);
      }
      case Node::Kind::conditional:
        return operand(operand(0).is_true() ? 1 : 2);
      default:
        return comprehension(node);
    }
  }

 private:
  /// Bounds the time and the memory of one evaluation.
  void spend(std::size_t steps) {
    constexpr std::size_t max_steps = 8 * max_list_size;
    steps_ += steps;
    if (steps_ > max_steps) throw NoValue{"it takes too many steps to evaluate"};
  }

  Value counted(Value value) {
    if (value.kind() == Value::Kind::list) spend(value.as_list().size());
    return value;
  }

  Value::List operands_of(const Node& node) {
    Value::List values;
    for (const NodePointer& operand : node.operands) values.push_back((*this)(*operand));
    return values;
  }

  Value comprehension(const Node& node) {
    const Value source = (*this)(*node.operands[0]);
    const std::span<const Value*> outer = slots_;
    std::vector<const Value*> inner(outer.begin(), outer.end());
    slots_ = inner;
    Value::List result;
    for (const Value& item : source.as_list()) {
      inner[node.slot] = &item;
      if (node.operands.size() == 2 || (*this)(*node.operands[2]).is_true())
        result.push_back((*this)(*node.operands[1]));
    }
    slots_ = outer;
    return Value::list(std::move(result));
  }

  const ExpressionTree& tree_;
  std::span<const Value*> slots_;
  std::size_t steps_ = 0;
};

/// Calls `use` with the tree's value for a variant, or with each element if that is a list and
/// `by_element` is set.
template <class Use>
void use_value(const ExpressionTree& tree, const Variant& variant, bool by_element, Use use) {
  std::vector<Value> values(tree.names.size());
  std::vector<const Value*> slots(tree.names.size());
  for (const std::size_t slot : tree.root->free_slots) {
    const auto found = variant.values().find(tree.names[slot]);
    if (found != variant.values().end())
      slots[slot] = &(values[slot] = Value::of_setting(found->second));
  }
  try {
    const Value value = tree.evaluate(*tree.root, slots);
    if (!by_element || value.kind() != Value::Kind::list) return use(value);
    for (const Value& item : value.as_list()) use(item);
  } catch (const NoValue& failure) {
    tree.refuse(failure, variant);
  }
}

}  // namespace
}  // namespace expression

expression::Value ExpressionTree::evaluate(const expression::Node& node,
                                           std::span<const expression::Value*> slots) const {
  return expression::Evaluator(*this, slots)(node);
}

void ExpressionTree::refuse(std::string_view problem) const {
  throw Error(ErrorKind::usage, support::format("{}: {}", subject, problem));
}

void ExpressionTree::refuse(const expression::NoValue& failure, const Variant& variant) const {
  if (variant.values().empty()) refuse(failure.problem);
  refuse(support::format("for {}, {}", to_string(variant), failure.problem));
}

}  // namespace detail

using detail::expression::Value;

Expression::Expression(std::string text, const ExpressionOptions& options)
    : state_(std::make_shared<const detail::ExpressionTree>(
          detail::parse_expression(std::move(text), options))) {}

const std::string& Expression::text() const { return state_->text; }

std::vector<std::string> Expression::names() const {
  std::vector<std::string> names;
  for (const std::size_t slot : state_->root->free_slots) names.push_back(state_->names[slot]);
  return names;
}

bool Expression::truncates() const { return state_->c_division && state_->has_slash; }

bool Expression::holds(const Variant& variant) const {
  bool truth = false;
  detail::expression::use_value(*state_, variant, false,
                                [&](const Value& value) { truth = value.is_true(); });
  return truth;
}

std::vector<Setting> Expression::values(const Variant& variant) const {
  std::vector<Setting> settings;
  detail::expression::use_value(*state_, variant, true, [&](const Value& value) {
    settings.emplace_back(value.to_setting());
  });
  return settings;
}

std::vector<std::int64_t> Expression::integers(const Variant& variant) const {
  std::vector<std::int64_t> numbers;
  detail::expression::use_value(*state_, variant, true,
                                [&](const Value& value) { numbers.push_back(value.as_integer()); });
  return numbers;
}

}  // namespace ptxrt
