// Control of the host's floating-point unit.
#pragma once

#include <array>
#include <cfenv>

#include "arithmetic/formats.hpp"

namespace ptxrt::emulator {

/// Sets how this thread rounds, until the end of the scope.
class HostRounding {
 public:
  explicit HostRounding(Rounding rounding) {
    constexpr std::array directions{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    std::fesetround(directions.at(static_cast<std::size_t>(rounding)));
  }
  HostRounding(const HostRounding&) = delete;
  HostRounding(HostRounding&&) = delete;
  HostRounding& operator=(const HostRounding&) = delete;
  HostRounding& operator=(HostRounding&&) = delete;
  ~HostRounding() { std::fesetround(before_); }

 private:
  int before_ = std::fegetround();
};

#if defined(__x86_64__)
template <auto Compute, class... Parameters>
[[gnu::target("avx2,fma"), gnu::flatten]] void with_avx2(Parameters... arguments) {
  Compute(arguments...);
}

/// The AVX2 build of `Compute` if the CPU can run it. Baseline x86-64 has no fused multiply-add,
/// and would call the C library for each lane.
template <auto Compute>
decltype(Compute) avx2_or_baseline() {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Compute;
  return with_avx2<Compute>;
}
#else
template <auto Compute>
decltype(Compute) avx2_or_baseline() {
  return Compute;
}
#endif

}  // namespace ptxrt::emulator
