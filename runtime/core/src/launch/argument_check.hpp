#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ptxrt/argument.hpp"
#include "ptxrt/signature.hpp"

namespace ptxrt::detail {

/// A kernel's signature as one rule for each parameter, which every launch checks its arguments by.
class ArgumentCheck {
 public:
  explicit ArgumentCheck(const Signature& signature);

  [[nodiscard]] bool accepts(std::span<const Argument> arguments,
                             const ContextState& context) const {
    if (known_ && arguments.size() != rules_.size()) return false;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Argument& argument = arguments[i];
      if (foreign_owner(argument, context) != nullptr) return false;
      if (known_ && !rules_[i].accepts(argument)) return false;
    }
    return true;
  }

  /// Throws the LaunchError that explains why accepts() is false.
  [[noreturn]] void refuse(std::span<const Argument> arguments, const ContextState& context,
                           const Signature& signature) const;

  struct Rule {
    std::size_t size = 0;
    bool converts = false;  ///< Whether an integer of any width is accepted if it is in range.
    std::int64_t least = 0;
    std::uint64_t most = 0;
    std::uint8_t kinds = 0;  ///< A bit for each Argument::Kind that is accepted at `size`.
    Element element = Element::any;

    [[nodiscard]] bool accepts(const Argument& argument) const {
      if (converts && argument.kind <= Argument::Kind::unsigned_integer) {
        const auto value = static_cast<std::int64_t>(argument.bits);
        const bool negative = argument.kind == Argument::Kind::signed_integer && value < 0;
        return negative ? value >= least : argument.bits <= most;
      }
      return argument.size == size && ((kinds >> static_cast<unsigned>(argument.kind)) & 1U) != 0 &&
             (element == Element::any || argument.element == Element::any ||
              argument.element == element);
    }
  };

 private:
  /// The other context whose memory the argument is or holds; null if there is none.
  static const ContextState* foreign_owner(const Argument& argument, const ContextState& context) {
    for (const Region& memory : argument.memory) {
      if (memory.context() != nullptr && memory.context() != &context) return memory.context();
    }
    return nullptr;
  }

  std::vector<Rule> rules_;
  bool known_;
};

}  // namespace ptxrt::detail
