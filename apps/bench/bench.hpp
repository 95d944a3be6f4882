// What the suites of ptxrt-bench share.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ptxrt/kernels/matmul.hpp"

namespace ptxrt::bench {

/// One case, measured beside its peer.
struct Row {
  std::string name;
  std::string peer;
  double ours_ms;
  double peer_ms;
  std::optional<double> ours_error{};
  std::optional<double> peer_error{};
  std::map<std::string, std::string> labels{};  ///< What else tells it from rows of the same name.
  std::map<std::string, double> figures{};

  /// The errors are fractions of a bound, and not relative errors.
  bool error_is_ratio = false;
};

/// Why the row's times are not to be believed, if a side's result is not a number or is far off.
std::optional<std::string> wrong_result(const Row& row);

using Report = std::function<void(const Row&)>;

struct Medians {
  double ours_ms;
  double peer_ms;
};

/// Each side runs and returns its own time. After a warm-up they take turns, in alternating order,
/// so that clocks and caches treat both alike.
Medians interleave(int rounds, const std::function<double()>& ours,
                   const std::function<double()>& peer, int warm_up = 3);

constexpr MatmulShape wide_shape{256, 917504, 256};

void sgemm_suite(const Report& report);
void structured_suite(const Report& report);
void drawn_suite(const Report& report, std::uint64_t seed);
void batched_suite(const Report& report);
void drawn_batched_suite(const Report& report, std::uint64_t seed);
void dgemm_suite(const Report& report);
void dgemm_structured_suite(const Report& report);
void mixed_suite(const Report& report);
void spotrf_suite(const Report& report);
void dpotrf_suite(const Report& report);
void potrf_kinds_suite(const Report& report);
void potrs_suite(const Report& report);
void potrf_batched_suite(const Report& report);
void potrs_batched_suite(const Report& report);
void trsm_suite(const Report& report);
void syrk_suite(const Report& report);
void potri_suite(const Report& report);
void posv_mixed_suite(const Report& report);
void dpotrf_large_suite(const Report& report);
void lapack_drawn_suite(const Report& report, std::uint64_t seed);
void lapack_kinds_suite(const Report& report);
void stream_suite(const Report& report);
void launch_suite(const Report& report);
void signatures_suite(const Report& report);
void images_suite(const Report& report);
void emulator_suite(const Report& report);
void files_suite(const Report& report);
void warm_load_suite(const Report& report);
void first_call_suite(const Report& report);

/// A context on the GPU that PTXRT_DEVICE names. Throws if that is the emulator.
Context gpu();

}  // namespace ptxrt::bench
