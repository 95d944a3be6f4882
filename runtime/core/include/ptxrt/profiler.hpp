// Where the time went, launch by launch. Nothing is measured unless a Profiler exists.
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

/// A launch, with what its thread did around it: set-up and uploads since the launch before, and
/// downloads until the one after.
struct ProfileRow {
  std::string kernel{};
  std::string phase{};      ///< The innermost, or empty.
  std::size_t repeats = 1;  ///< How many launches the times are the mean of.
  double setup_ms = 0;      ///< Compiling, loading and allocating, on the host's clock.
  double upload_ms = 0;     ///< This and the next two are on the device's.
  double execution_ms = 0;
  double download_ms = 0;
  std::size_t blocks = 0;  ///< 0 for a graph.
  std::size_t threads_per_block = 0;
};

/// A table with a line of headings.
std::string to_table(std::span<const ProfileRow> rows);

/// The means over all phases of one name.
struct PhaseTimes {
  std::string name{};
  std::size_t repeats = 0;
  double wall_ms = 0;    ///< A phase does not wait for its work.
  double device_ms = 0;  ///< The sum of the work that was queued in it, inner phases included.
};

/// Records all that ptxrt does in a context, on any thread, for as long as it lives. Each piece of
/// work and each phase is also an NVTX range. Asking for results waits for the recorded work.
class Profiler {
 public:
  /// Throws if the context has one already.
  explicit Profiler(const Context& context);
  Profiler(const Profiler&) = delete;
  Profiler(Profiler&&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  Profiler& operator=(Profiler&&) = delete;
  ~Profiler();

  /// Lasts as long as the variable that holds it, and so ends on the thread on which it began.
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

  /// Names the calling thread's work until the result is destroyed.
  [[nodiscard]] Phase phase(std::string_view name) const;

  /// One for each launch, in order.
  [[nodiscard]] std::vector<ProfileRow> rows() const;

  /// One for all launches with the same kernel, phase and shape.
  [[nodiscard]] std::vector<ProfileRow> averages() const;

  [[nodiscard]] std::vector<PhaseTimes> phases() const;

  /// A timeline with a track for each thread and each stream, as JSON that Perfetto opens.
  void write_trace(const std::filesystem::path& path) const;

  /// Forgets what has been recorded, such as a warm-up.
  void clear() const;

 private:
  Context context_;
  std::shared_ptr<detail::Recorder> recorder_;
};

/// The averages and the phases.
std::ostream& operator<<(std::ostream& out, const Profiler& profiler);

}  // namespace ptxrt
