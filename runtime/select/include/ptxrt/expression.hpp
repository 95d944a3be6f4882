// Expressions over tunable parameters, in Python's syntax. docs/tuning.md lists the forms.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "ptxrt/native.hpp"
#include "ptxrt/variant.hpp"

namespace ptxrt {

namespace detail {
struct ExpressionTree;
}

struct ExpressionOptions {
  std::string origin = "the expression";  ///< What messages call it, such as "--grid".

  /// Names with fixed values. A value may be a list, such as "[4096, 64]".
  Variant constants{};

  /// Makes `/` and `%` of whole numbers work as in C, unless the text has a form that only Python
  /// has, such as `and`, `//` or `1.5`.
  bool c_division = false;
};

/// An expression such as "32 <= X * Y <= 1024 and TILE % Y == 0". Immutable, and cheap to copy. Bad
/// syntax, an unknown name, an overflow and a division by zero all throw an Error of kind usage.
class Expression {
 public:
  Expression(const char* text) : Expression(std::string(text)) {}
  Expression(std::string text, const ExpressionOptions& options = {});

  [[nodiscard]] const std::string& text() const;

  /// The parameters that the expression reads.
  [[nodiscard]] std::vector<std::string> names() const;

  /// Whether the expression has a `/` that drops the remainder; see ExpressionOptions::c_division.
  [[nodiscard]] bool truncates() const;

  /// Whether the value is true, by Python's rules.
  [[nodiscard]] bool holds(const Variant& variant) const;

  /// The elements of a list, as in "[2**i for i in range(5)]" or "X, Y"; else the one value.
  [[nodiscard]] std::vector<Setting> values(const Variant& variant = {}) const;

  /// As values(), but throws unless each is a whole number.
  [[nodiscard]] std::vector<std::int64_t> integers(const Variant& variant = {}) const;

 private:
  friend detail::Access;

  std::shared_ptr<const detail::ExpressionTree> state_;
};

}  // namespace ptxrt
