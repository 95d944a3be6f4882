#pragma once

#include <compare>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

namespace ptxrt {

/// A GPU architecture or a compilation target: sm_80, sm_90a, sm_100f. Sorts by number.
struct Arch {
  /// The target's suffix, which decides on which GPUs its PTX runs.
  enum class Scope {
    onward,  ///< No suffix: this architecture and every later one.
    family,  ///< Suffix `f`, family-specific: this architecture and later ones of its family.
    exact,   ///< Suffix `a`, architecture-specific: this architecture only.
  };

  int number = 0;  ///< 90 for compute capability 9.0.
  Scope scope = Scope::onward;

  constexpr Arch() = default;
  constexpr Arch(int capability, Scope gpus = Scope::onward) : number(capability), scope(gpus) {}

  /// Parses "sm_90a", "compute_90a", "90a" or "9.0a". For other text the constructors throw an
  /// Error of kind usage, and parse() returns nullopt.
  Arch(std::string_view name);
  Arch(const char* name) : Arch(std::string_view(name)) {}
  static std::optional<Arch> parse(std::string_view name);

  /// Whether PTX with this `.target` can be JIT-compiled for `gpu`.
  [[nodiscard]] bool ptx_runs_on(Arch gpu) const;

  /// Whether a cubin for this target runs on `gpu`. A cubin never runs across major versions.
  [[nodiscard]] bool cubin_runs_on(Arch gpu) const;

  auto operator<=>(const Arch&) const = default;
};

/// The architecture's name, such as "sm_90a".
std::string to_string(Arch arch);
std::ostream& operator<<(std::ostream& out, Arch arch);

}  // namespace ptxrt
