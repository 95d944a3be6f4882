#pragma once

#include <compare>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

namespace ptxrt {

/// A GPU architecture or a compilation target: sm_80, sm_90a, sm_100f. Sorts by number.
struct Arch {
  /// Which GPUs run PTX for this target.
  enum class Scope {
    onward,  ///< This one and every later one.
    family,  ///< `f`: this one and later ones of its family.
    exact,   ///< `a`: this one only.
  };

  int number = 0;  ///< 90 for compute capability 9.0.
  Scope scope = Scope::onward;

  constexpr Arch() = default;
  constexpr Arch(int capability, Scope gpus = Scope::onward) : number(capability), scope(gpus) {}

  /// Reads "sm_90a", "compute_90a", "90a" or "9.0a"; throws for anything else.
  Arch(std::string_view name);
  Arch(const char* name) : Arch(std::string_view(name)) {}
  static std::optional<Arch> parse(std::string_view name);

  /// Whether PTX with this target can be compiled for `gpu`.
  [[nodiscard]] bool ptx_runs_on(Arch gpu) const;

  /// Whether machine code for this target runs on `gpu`: never across major versions.
  [[nodiscard]] bool cubin_runs_on(Arch gpu) const;

  auto operator<=>(const Arch&) const = default;
};

/// "sm_90a".
std::string to_string(Arch arch);
std::ostream& operator<<(std::ostream& out, Arch arch);

}  // namespace ptxrt
