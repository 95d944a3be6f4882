// Timing of each launch and copy. Nothing is measured unless a Profiler exists.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ptxrt/context.hpp"

namespace ptxrt {

namespace detail {
class Recorder;
}

/// The times of one launch. Set-up and uploads count towards their thread's next launch, and
/// downloads towards its previous one.
struct ProfileRow {
  std::string kernel{};
  std::string phase{};      ///< The innermost phase around the launch; may be empty.
  std::size_t repeats = 1;  ///< The number of launches that the times are averaged over.
  double setup_ms = 0;      ///< Host time spent compiling, loading and allocating.
  double upload_ms = 0;     ///< Device time of host-to-device copies.
  double execution_ms = 0;  ///< Device time of the kernel or the graph.
  double download_ms = 0;   ///< Device time of device-to-host copies.
  std::size_t blocks = 0;   ///< Blocks in the grid; 0 for a graph.
  std::size_t threads_per_block = 0;
};

/// Formats the rows as a text table with a header line.
std::string to_table(std::span<const ProfileRow> rows);

/// The mean times of all phases that have the same name.
struct PhaseTimes {
  std::string name{};
  std::size_t repeats = 0;
  double wall_ms = 0;    ///< Host time, which does not wait for the queued work.
  double device_ms = 0;  ///< Device time of the work queued in the phase, nested phases included.
};

/// Records every load, allocation, copy and launch in a context, on any thread, until it is
/// destroyed. Each operation and each phase is also an NVTX range. Reading the results waits for
/// the recorded work.
class Profiler {
 public:
  /// Throws if the context already has a Profiler.
  explicit Profiler(const Context& context);
  Profiler(const Profiler&) = delete;
  Profiler(Profiler&&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  Profiler& operator=(Profiler&&) = delete;
  ~Profiler();

  /// A scope guard that ends its phase when destroyed. It cannot be moved to another thread.
  class Phase {
   public:
    Phase(const Phase&) = delete;
    Phase(Phase&&) = delete;
    Phase& operator=(const Phase&) = delete;
    Phase& operator=(Phase&&) = delete;
    ~Phase() = default;

   private:
    friend class Profiler;
    explicit Phase(std::shared_ptr<const void> span) : span_(std::move(span)) {}

    std::shared_ptr<const void> span_;
  };

  /// Starts a named phase, which covers the calling thread's work until the result is destroyed.
  [[nodiscard]] Phase phase(std::string_view name) const;

  /// One row per launch, in launch order.
  [[nodiscard]] std::vector<ProfileRow> rows() const;

  /// One averaged row per combination of kernel, phase, block count and block size.
  [[nodiscard]] std::vector<ProfileRow> averages() const;

  [[nodiscard]] std::vector<PhaseTimes> phases() const;

  /// Writes a Chrome trace (JSON) for Perfetto, with a track for each thread and each stream.
  void write_trace(const std::filesystem::path& path) const;

  /// Discards everything recorded so far, such as a warm-up.
  void clear() const;

 private:
  Context context_;
  std::shared_ptr<detail::Recorder> recorder_;
};

/// Prints averages() and phases() as tables.
std::ostream& operator<<(std::ostream& out, const Profiler& profiler);

}  // namespace ptxrt
