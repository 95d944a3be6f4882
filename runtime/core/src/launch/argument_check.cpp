#include "launch/argument_check.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "context/context_state.hpp"
#include "ptxrt/function.hpp"
#include "ptxrt/names.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail {
namespace {

using support::format;
using Kind = Argument::Kind;
using Rule = ArgumentCheck::Rule;

constexpr std::uint8_t bit(Kind kind) {
  return static_cast<std::uint8_t>(1U << static_cast<unsigned>(kind));
}

/// The element type of a C++ pointer type such as "float const*".
Element pointee(std::string_view cxx_type) {
  std::string_view name = cxx_type.substr(0, cxx_type.size() - 1);
  name = name.substr(0, std::min(name.find(" const"), name.find(" volatile")));
  if (std::ranges::count(cxx_type, '*') != 1) return Element::any;
  support::consume(name, "unsigned ");
  if (name == "float") return Element::float32;
  if (name == "double") return Element::float64;
  if (name == "short") return Element::int16;
  if (name == "int") return Element::int32;
  return name == "long" || name == "long long" ? Element::int64 : Element::any;
}

Rule rule_for(const Parameter& parameter) {
  Rule rule{.size = parameter.size, .kinds = bit(Kind::bytes)};
  switch (parameter.kind) {
    case ParameterKind::unknown:
      rule.kinds = std::numeric_limits<std::uint8_t>::max();
      break;
    case ParameterKind::floating:
      rule.kinds |= bit(Kind::floating);
      break;
    case ParameterKind::pointer:
      rule.kinds |= bit(Kind::pointer);
      rule.element = pointee(parameter.cxx_type);
      break;
    case ParameterKind::integer:
    case ParameterKind::signed_integer:
    case ParameterKind::unsigned_integer: {
      rule.kinds |= bit(Kind::handle);
      // A 64-bit integer may be an address, unless its C++ type says otherwise.
      if (parameter.cxx_type.empty() || parameter.kind == ParameterKind::integer) {
        rule.kinds |= bit(Kind::pointer);
      }
      const std::uint64_t all = std::numeric_limits<std::uint64_t>::max() >> (64 - 8 * rule.size);
      rule.converts = true;
      rule.most = parameter.kind == ParameterKind::signed_integer ? all / 2 : all;
      if (parameter.kind != ParameterKind::unsigned_integer) {
        rule.least = -static_cast<std::int64_t>(all / 2) - 1;
      }
    }
  }
  return rule;
}

/// The argument's C++ type, such as "Buffer<float>", cut from the text that mention() gave.
std::string type_name(const Argument& argument) {
  std::string_view text = argument.type;
  text.remove_prefix(text.find("T = ") + 4);
  std::string name(text.substr(0, text.rfind(']')));
  // g++ and clang each have their own spelling of some types.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 9> respellings{{
      {"ptxrt::", ""},
      {"{anonymous}::", ""},
      {"(anonymous namespace)::", ""},
      {" *", "*"},
      {"long long unsigned int", "unsigned long long"},
      {"long unsigned int", "unsigned long"},
      {"short unsigned int", "unsigned short"},
      {"long int", "long"},
      {"short int", "short"},
  }};
  for (const auto& [from, to] : respellings) name = support::replaced(std::move(name), from, to);
  return name;
}

/// "an 8-byte double".
std::string with_byte_size(std::size_t size, std::string_view noun) {
  const std::string digits = std::to_string(size);
  const bool vowel = digits[0] == '8' || size == 11 || size == 18;
  return format("{} {}-byte {}", vowel ? "an" : "a", digits, noun);
}

std::string describe_argument(const Argument& argument) {
  if (argument.kind == Kind::pointer) return format("a pointer ({})", type_name(argument));
  return with_byte_size(argument.size, type_name(argument));
}

std::string describe_parameter(const Parameter& parameter) {
  if (parameter.kind == ParameterKind::pointer) {
    return parameter.cxx_type.empty() ? "a pointer" : format("a pointer ({})", parameter.cxx_type);
  }
  if (!parameter.cxx_type.empty()) return with_byte_size(parameter.size, parameter.cxx_type);
  if (parameter.kind == ParameterKind::floating) {
    return with_byte_size(parameter.size, parameter.size == 4 ? "float" : "double");
  }
  if (parameter.kind != ParameterKind::unknown) return with_byte_size(parameter.size, "integer");
  return with_byte_size(parameter.size, parameter.type.ends_with(']') ? "struct" : "value");
}

struct Mismatch {
  std::string problem;
  std::string_view advice{};
};

Mismatch explain(const Argument& argument, const Parameter& parameter, const Rule& rule) {
  const bool integer = argument.kind <= Kind::unsigned_integer;
  if (integer && rule.converts) {
    const auto value = argument.kind == Kind::signed_integer
                           ? std::to_string(static_cast<std::int64_t>(argument.bits))
                           : std::to_string(argument.bits);
    return {format("is {}, but the kernel takes {}, which holds {} to {}", value,
                   describe_parameter(parameter), rule.least, rule.most)};
  }
  Mismatch mismatch{format("is {}, but the kernel takes {}", describe_argument(argument),
                           describe_parameter(parameter))};
  if (integer && parameter.kind == ParameterKind::pointer) {
    mismatch.advice = "pass nullptr for no buffer, and an address as ptxrt::DevicePointer{address}";
  } else if (integer && parameter.kind == ParameterKind::unknown) {
    mismatch.advice = "the image tells only this parameter's size, so no integer is converted";
  } else if (argument.kind == Kind::pointer && parameter.kind == ParameterKind::pointer) {
    mismatch.advice = "to reinterpret a buffer's elements, pass buffer.as<T>()";
  } else if (argument.size == parameter.size) {
    mismatch.advice = "to pass its bits as they are, write ptxrt::as_bytes(value)";
  }
  return mismatch;
}

}  // namespace

ArgumentCheck::ArgumentCheck(const Signature& signature) : known_(signature.known) {
  rules_.reserve(signature.parameters.size());
  for (const auto& parameter : signature.parameters) rules_.push_back(rule_for(parameter));
}

void ArgumentCheck::refuse(std::span<const Argument> arguments, const ContextState& context,
                           const Signature& signature) const {
  const std::string name(qualified_name(signature.demangled));
  const auto error = [&](const Mismatch& mismatch, std::optional<std::size_t> number) {
    const auto subject = number ? format("argument {} ", *number) : "";
    std::string message =
        format("{}: {}{}\n  kernel: {}\n  passed: ({})", name, subject, mismatch.problem,
               to_string(signature), support::join(arguments, ", ", type_name));
    if (!mismatch.advice.empty()) message.append("\n  ").append(mismatch.advice);
    return ArgumentError(message, name, number);
  };

  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (const ContextState* owner = foreign_owner(arguments[i], context)) {
      throw error({format("{} memory of a context on {}, but the kernel was loaded in one on {}",
                          arguments[i].kind == Kind::pointer ? "is" : "holds",
                          to_string(owner->device()), to_string(context.device()))},
                  i + 1);
    }
    if (arguments.size() == rules_.size() && !rules_[i].accepts(arguments[i])) {
      throw error(explain(arguments[i], signature.parameters[i], rules_[i]), i + 1);
    }
  }
  throw error({format("{} passed, but the kernel takes {}",
                      support::count_of(arguments.size(), "argument"), rules_.size())},
              std::nullopt);
}

}  // namespace ptxrt::detail
