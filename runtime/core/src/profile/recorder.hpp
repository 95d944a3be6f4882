// Timing of the work in a context, for its Profiler.
#pragma once

#include <cuda.h>

#include <deque>
#include <map>
#include <thread>

#include "ptxrt/context.hpp"
#include "support/fork.hpp"
#include "support/stopwatch.hpp"

namespace ptxrt::detail {

struct Work {
  enum Kind { phase, setup, upload, download, copy, fill, launch };

  Kind kind;
  std::string_view name;
  std::size_t bytes = 0;
  const LaunchConfig* config = nullptr;
};

struct Interval {
  double start_ms = 0;  ///< Since the profiler was made.
  double length_ms = 0;
};

/// Work that has been recorded.
struct RecordedWork {
  Work::Kind kind;
  std::string name;
  std::vector<std::string> phases;  ///< The enclosing phases, outermost first.
  std::thread::id thread;
  std::size_t bytes = 0;
  std::size_t blocks = 0;
  std::size_t threads_per_block = 0;
  Interval host{};
  CUstream stream = nullptr;
  Interval device{};

  [[nodiscard]] bool is_on_device() const { return kind != Work::phase && kind != Work::setup; }
};

class Recorder {
 public:
  /// Times work from its construction to its destruction: on the host, and by a pair of events if
  /// the work is on a stream.
  class Span {
   public:
    Span(std::shared_ptr<Recorder> recorder, const Work& work, CUstream stream = nullptr);
    Span(const Span&) = delete;
    Span(Span&&) = delete;
    Span& operator=(const Span&) = delete;
    Span& operator=(Span&&) = delete;
    ~Span();

   private:
    std::shared_ptr<Recorder> recorder_;
    RecordedWork record_;
    std::vector<Event> events_;
    int exceptions_ = std::uncaught_exceptions();
  };

  explicit Recorder(const Context& context);

  /// All recorded work, in the order in which its spans ended. Waits for the device to finish it.
  std::vector<RecordedWork> recorded();
  void clear();

 private:
  struct Pending {
    std::size_t record;
    std::vector<Event> events;
  };

  Event spare_event();
  void record(const Event& event, CUstream stream) const;
  void resolve_oldest();

  Context context_;
  Event origin_;
  support::Stopwatch clock_;

  support::Mutex mutex_;
  std::vector<RecordedWork> recorded_;
  std::deque<Pending> pending_;
  std::vector<Event> spare_;
  std::map<std::thread::id, std::vector<std::string>> open_phases_;
};

/// Recorded work in the Trace Event format.
std::string to_trace(std::span<const RecordedWork> recorded, const std::string& device);

}  // namespace ptxrt::detail
