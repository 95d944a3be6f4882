#include "ptxrt/arch.hpp"

#include <ostream>

#include "ptxrt/error.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

/// CUDA 13 renamed sm_101 to sm_110.
int current_number(int number) { return number == 101 ? 110 : number; }

}  // namespace

Arch::Arch(std::string_view name) {
  const auto parsed = parse(name);
  if (!parsed) {
    throw Error(ErrorKind::usage,
                support::format("'{}' is not an architecture: write it like sm_80 or sm_90a",
                                support::excerpt(name)));
  }
  *this = *parsed;
}

std::optional<Arch> Arch::parse(std::string_view name) {
  if (!support::consume(name, "sm_")) support::consume(name, "compute_");
  Scope scope = Scope::onward;
  if (name.ends_with('a')) scope = Scope::exact;
  if (name.ends_with('f')) scope = Scope::family;
  if (scope != Scope::onward) name.remove_suffix(1);

  std::string digits(name);
  if (digits.size() > 2 && digits[digits.size() - 2] == '.') digits.erase(digits.size() - 2, 1);
  const auto number = support::parse_number<int>(digits);
  if (!number || *number < 10 || *number > 999) return std::nullopt;
  return Arch(*number, scope);
}

bool Arch::ptx_runs_on(Arch gpu) const {
  return scope == Scope::onward ? number <= gpu.number : cubin_runs_on(gpu);
}

bool Arch::cubin_runs_on(Arch gpu) const {
  const int ours = current_number(number);
  const int theirs = current_number(gpu.number);
  if (scope == Scope::exact) return ours == theirs;
  return ours / 10 == theirs / 10 && ours <= theirs;
}

std::string to_string(Arch arch) {
  std::string name = support::format("sm_{}", arch.number);
  if (arch.scope == Arch::Scope::family) name += 'f';
  if (arch.scope == Arch::Scope::exact) name += 'a';
  return name;
}

std::ostream& operator<<(std::ostream& out, Arch arch) { return out << to_string(arch); }

}  // namespace ptxrt
