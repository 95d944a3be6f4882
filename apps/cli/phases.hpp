#pragma once

#include <chrono>
#include <source_location>
#include <string>
#include <vector>

#include "command.hpp"

namespace ptxrt::cli {

/// A time with a source location, since libwb's records have both.
struct Timestamp {
  Timestamp(std::source_location where) : location(where) {}

  std::source_location location;
  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
};

struct Phase {
  std::string name;
  std::string kind;
  Timestamp start;
  Timestamp end;
};

/// The wall time of each step of a command.
class Phases {
 public:
  Phases(Timestamp start = std::source_location::current()) : last_(start) {}

  /// Ends a phase that began when the last one ended. `kind` is one of libwb's: IO, GPU, Copy,
  /// Driver, Compute, CPUGPUOverlap or Generic.
  void finish(std::string name, std::string kind, Timestamp end = std::source_location::current());

  /// Prints each phase's time, and sets the JSON key `phases`.
  void show(Output& output) const;

  [[nodiscard]] const std::vector<Phase>& finished() const { return phases_; }

 private:
  std::vector<Phase> phases_;
  Timestamp last_;
};

}  // namespace ptxrt::cli
