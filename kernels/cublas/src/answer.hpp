// The steps that all exported functions share: take the call, or else pass it on.
#pragma once

#include <optional>
#include <utility>

#include "gemm.hpp"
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

/// The body of an exported function. `decide(release, gemm)` describes the call in `gemm`, and
/// takes it if it can.
template <class Decide, class... Arguments>
Status answer(RealFunction& real, Release release, Decide decide, Arguments... arguments) {
  if (!is_passing_on) {
    Gemm gemm;
    const Outcome outcome = decide(release, gemm);
    record(real.symbol(), gemm, outcome);
    if (outcome == Outcome::taken) return Status::success;
    if (outcome == Outcome::failed) return Status::execution_failed;
  }
  const bool was_passing_on = std::exchange(is_passing_on, true);
  const Status status = real(release, arguments...);
  is_passing_on = was_passing_on;
  return status;
}

}  // namespace ptxrt::cublas

#define PTXRT_UNWRAP(...) __VA_ARGS__

/// Exports `symbol` under the symbol version of one release of `library`. Only callers that were
/// linked with that release find it, which also says where to pass their calls.
#define PTXRT_EXPORT_FOR(major, library, symbol, parameters, arguments, ...)             \
  extern "C" [[gnu::visibility("default")]] Status ptxrt_##symbol##_##major parameters { \
    static constinit RealFunction real(#symbol);                                         \
    const auto decide = [&](Release release, Gemm& gemm) { return __VA_ARGS__; };        \
    return answer(real, Release::v##major, decide, PTXRT_UNWRAP arguments);              \
  }                                                                                      \
  asm(".symver ptxrt_" #symbol "_" #major ", " #symbol "@" #library ".so." #major);

/// Exports a function for both releases. `parameters` and `arguments` are lists in parentheses. The
/// rest is an expression for the Outcome, which may use `release` and must fill in `gemm`.
#define PTXRT_EXPORT(...) PTXRT_EXPORT_FOR(12, __VA_ARGS__) PTXRT_EXPORT_FOR(13, __VA_ARGS__)
