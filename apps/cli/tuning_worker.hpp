// A kernel fault leaves a process unable to use the GPU, and nothing but the process's end stops a
// kernel that hangs. So the tuning runs in a child process. When a variant brings the child down,
// the parent starts another, which takes over the trials so far.
#pragma once

#include "ptxrt/family.hpp"

namespace ptxrt::cli {

/// The child's side.
class TuningWorker {
 public:
  /// Forks, and returns only in a child, which is to carry out the rest of the command. The parent
  /// ends as its last child does. Call it before any use of a device. A run that lasts longer than
  /// `timeout_seconds` counts as a hang; by default the limit follows the times measured.
  static TuningWorker start(double budget_seconds, std::optional<double> timeout_seconds);

  /// Makes a tuning take over the earlier children's trials and time, and report to the parent.
  void attach(TuneOptions& options) const;

  /// Tell the parent that a run of a variant begins, and that none is under way.
  void note_run(const Variant& variant) const;
  void note_idle() const;

  /// Ends this child, and tells the parent that the variant of the last run faulted.
  [[noreturn]] void abandon(const Error& fault) const;

  /// Lets the child end as soon as main() returns, while the family may still be compiling.
  static void exit_without_waiting_for(const KernelFamily& family);

  /// The wall time that the earlier children took.
  [[nodiscard]] double earlier_seconds() const { return earlier_seconds_; }

 private:
  class Supervisor;

  TuningWorker() = default;
  void send(const std::vector<std::string>& fields) const;

  int pipe_ = -1;
  std::vector<Trial> trials_;
  double earlier_seconds_ = 0;
  double budget_left_seconds_ = 0;
  bool must_give_up_ = false;
};

}  // namespace ptxrt::cli
