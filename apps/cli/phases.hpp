#pragma once

#include <chrono>
#include <source_location>
#include <string>
#include <vector>

#include "command.hpp"

namespace ptxrt::cli {

/// A point in time and in the code, as libwb's records give both.
struct Moment {
  Moment(std::source_location where) : place(where) {}

  std::source_location place;
  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
};

struct Phase {
  std::string name;
  std::string kind;
  Moment start;
  Moment end;
};

/// The wall time of each step of a command.
class Phases {
 public:
  Phases(Moment start = std::source_location::current()) : last_(start) {}

  /// Ends a phase that began when the last one ended. `kind` is one of libwb's: IO, GPU, Copy,
  /// Driver, Compute, CPUGPUOverlap or Generic.
  void finish(std::string name, std::string kind, Moment end = std::source_location::current());

  /// Prints a line for each, and sets `phases`.
  void show(Output& output) const;

  [[nodiscard]] const std::vector<Phase>& finished() const { return phases_; }

 private:
  std::vector<Phase> phases_;
  Moment last_;
};

}  // namespace ptxrt::cli
