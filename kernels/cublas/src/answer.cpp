#include "answer.hpp"

#include "engine.hpp"
#include "model.hpp"
#include "settings.hpp"
#include "support/logging.hpp"

namespace ptxrt::cublas {
namespace {

/// Only the first unexpected error is a warning, since its cause is likely to meet every later
/// call.
void log_error(const char* message, bool is_expected) noexcept {
  static constinit std::atomic<bool> has_warned = false;
  try {
    support::log(is_expected || has_warned.exchange(true) ? LogLevel::debug : LogLevel::warning,
                 "a call goes to cuBLAS after an error: {}", message);
  } catch (const std::exception&) {
    // A child that was forked at a bad moment cannot log.
  }
}

}  // namespace

std::optional<Outcome> screen(const Gemm& gemm) {
  const Mode mode = settings().mode;
  if (mode == Mode::automatic && !settings().logs && !settings().reports && !skips_small_calls)
    skips_small_calls = true;
  if (mode == Mode::off) return Outcome::turned_off;
  if (gemm.d.type != ElementType::f32 && gemm.d.type != ElementType::f64)
    return Outcome::other_type;
  if (mode == Mode::automatic && gemm.flops() < min_flops) return Outcome::small;
  return std::nullopt;
}

Outcome try_to_take(const Gemm& gemm) noexcept {
  if (!gemm.has_plain_types()) return Outcome::other_type;
  const bool is_overridden = gemm.type() == ops::DataType::f32 ? settings().overrides_f32_math
                                                               : settings().overrides_f64_math;
  if (is_overridden || !gemm.has_plain_compute_type()) return Outcome::other_math;
  if (!gemm.is_regular()) return Outcome::irregular;
  try {
    return run_in_current_context(gemm);
  } catch (const Error& error) {
    const Outcome reason = error.kind() == ErrorKind::usage           ? Outcome::irregular
                           : error.kind() == ErrorKind::out_of_memory ? Outcome::no_workspace
                                                                      : Outcome::error;
    log_error(error.what(), reason != Outcome::error);
    return reason;
  } catch (const std::exception& error) {
    log_error(error.what(), false);
    return Outcome::error;
  }
}

}  // namespace ptxrt::cublas
