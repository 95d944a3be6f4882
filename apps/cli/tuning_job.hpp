// What `ptxrt tune` is to tune, from its options or from a T1 file.
#pragma once

#include "code_options.hpp"
#include "kernel_arguments.hpp"
#include "ptxrt/family.hpp"

namespace ptxrt::cli {

struct TuningJob {
  std::string file{};
  FamilyDefinition family{};
  std::optional<Dim3> problem{};
  ProblemKeys keys{};

  /// Those of the search and the checks. The buffers come from the kernel's arguments.
  TuneOptions options{};

  /// The share of the variants to try, if the options have no limit on trials.
  std::optional<double> share_to_try{};

  std::vector<std::string> expected_files{};
  std::vector<std::string> other_inputs{};  ///< Files that no output may replace.

  /// The texts of the launch configuration, on which the trials depend.
  std::string shape_text{};
};

/// The job's limit on trials, for a space of this size.
std::optional<std::size_t> trial_limit(const TuningJob& job, std::optional<std::uint64_t> space);

/// The options that describe a job. With a T1 file, they add to it or override it.
class TuningJobFlags {
 public:
  void declare(Options& options);

  /// Reads the code and the arguments' files. Returns the Output for the command's messages.
  Output read(TuningJob& job, Output& output);

  /// The search options and the space alone, for a replay.
  [[nodiscard]] TuningJob search_only() const;

  /// Whether any option is given that needs a kernel.
  [[nodiscard]] bool name_a_kernel() const;
  [[nodiscard]] bool name_a_space() const;

  [[nodiscard]] KernelArguments& arguments() { return arguments_; }

 private:
  void require_whole_job() const;
  void add_space(TuningJob& job) const;
  void add_search_options(TuningJob& job) const;
  void add_code(TuningJob& job);
  void add_expressions(TuningJob& job) const;

  std::string file_;
  std::string kernel_;
  KernelArguments arguments_;
  std::string t1_;
  std::vector<std::string> parameters_;
  std::string grid_;
  std::string block_;
  std::string shared_;
  std::vector<std::string> conditions_;
  std::string size_;
  std::vector<std::string> keys_;
  std::vector<std::string> expected_;
  std::string reference_;
  std::optional<double> tolerance_;
  std::string strategy_;
  std::optional<std::size_t> trials_;
  std::optional<std::size_t> seed_;
  std::optional<double> budget_seconds_;
  std::optional<std::size_t> repeats_;
  std::optional<std::size_t> threads_;
  bool flush_l2_ = false;
  std::string family_;
  CodeOptions code_;
};

}  // namespace ptxrt::cli
