// The steps that all exported functions share: take the call, or else pass it on.
#pragma once

#include <optional>
#include <utility>

#include "gemm.hpp"
#include "model.hpp"
#include "outcome.hpp"
#include "real_function.hpp"
#include "report.hpp"

namespace ptxrt::cublas {

/// A reason to pass the call on that its sizes and D's type give. Most such calls are short, so
/// this check comes before anything else is asked of cuBLAS or of the driver.
std::optional<Outcome> screen(const Gemm& gemm);

/// Queues the call on ptxrt's kernels, or returns the reason why not. Its scalars are on the host.
Outcome try_to_take(const Gemm& gemm) noexcept;

/// Set while the real library runs a call, since cuBLAS passes some of its own to cublasLtMatmul.
inline constinit thread_local bool is_passing_on = false;

/// Set once the settings are known to need nothing more of a small call than its size.
inline constinit std::atomic<bool> skips_small_calls = false;

/// Describes a call by `decide(release, gemm)`, which takes it if it can. Returns the call's status
/// unless it must be passed on.
template <class Decide>
[[gnu::noinline]] std::optional<Status> consider(const char* symbol, Release release,
                                                 Decide decide) {
  Gemm gemm;
  const Outcome outcome = decide(release, gemm);
  record(symbol, gemm, outcome);
  if (outcome == Outcome::taken) return Status::success;
  if (outcome == Outcome::failed) return Status::execution_failed;
  return std::nullopt;
}

/// The body of an exported function. A small call costs cuBLAS only a few microseconds, so it
/// touches as little code and data here as it can.
template <class Flops, class Decide, class... Arguments>
[[gnu::always_inline]] inline Status answer(RealFunction& real, Release release, Flops flops,
                                            Decide decide, Arguments... arguments) {
  const bool was_passing_on = is_passing_on;
  if (!was_passing_on && !(skips_small_calls && flops(release) < min_flops)) {
    if (const auto status = consider(real.symbol(), release, decide)) return *status;
  }
  is_passing_on = true;
  const Status status = real(release, arguments...);
  is_passing_on = was_passing_on;
  return status;
}

}  // namespace ptxrt::cublas

#define PTXRT_UNWRAP(...) __VA_ARGS__

/// Exports `symbol` under the symbol version of one release of `library`. Only callers that were
/// linked with that release find it, which also says where to pass their calls.
#define PTXRT_EXPORT_FOR(major, library, symbol, parameters, arguments, work, ...)       \
  extern "C" [[gnu::visibility("default")]] Status ptxrt_##symbol##_##major parameters { \
    static constinit RealFunction real(#symbol);                                         \
    const auto flops = [&]([[maybe_unused]] Release release) { return work; };           \
    const auto decide = [&](Release release, Gemm& gemm) { return __VA_ARGS__; };        \
    return answer(real, Release::v##major, flops, decide, PTXRT_UNWRAP arguments);       \
  }                                                                                      \
  asm(".symver ptxrt_" #symbol "_" #major ", " #symbol "@" #library ".so." #major);

/// Exports a function for both releases. `parameters` and `arguments` are lists in parentheses. Two
/// expressions follow, which may use `release`: one for the call's FLOP count, and one for its
/// Outcome, which must fill in `gemm`.
#define PTXRT_EXPORT(...) PTXRT_EXPORT_FOR(12, __VA_ARGS__) PTXRT_EXPORT_FOR(13, __VA_ARGS__)
