#pragma once

#include "tuning_job.hpp"

namespace ptxrt::cli {

struct TuningRunOptions {
  std::string device{};
  std::string results_file{};  ///< To resume from and to save to; may be empty.
  bool restart = false;        ///< Takes over none of the file's trials.
  std::optional<double> timeout_seconds{};
  std::vector<std::string> output_files{};  ///< All that the command will write.
};

/// Tunes a job on a device, prints the report, and saves the winner. It leaves the winner's results
/// in the arguments' buffers. The rest of the command runs in a child process.
TuneReport run_tuning(const TuningJob& job, KernelArguments& arguments,
                      const TuningRunOptions& options, Output& output);

}  // namespace ptxrt::cli
