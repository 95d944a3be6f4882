#pragma once

#include <string>
#include <vector>

#include "command.hpp"
#include "support/stopwatch.hpp"

namespace ptxrt::cli {

/// The wall time of each step of a command.
class Phases {
 public:
  /// Ends a phase that began when the last one ended. `kind` is one of libwb's: IO, GPU, Copy,
  /// Driver, Compute or Generic.
  void finish(std::string name, std::string kind);

  /// Prints a line for each, and sets `phases`.
  void show(Output& output) const;

 private:
  struct Phase {
    std::string name;
    std::string kind;
    double ms;
  };

  std::vector<Phase> phases_;
  support::Stopwatch stopwatch_;
};

}  // namespace ptxrt::cli
