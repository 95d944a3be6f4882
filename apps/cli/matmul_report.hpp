#pragma once

#include "libwb_records.hpp"
#include "matmul_request.hpp"
#include "matrix/verify.hpp"

namespace ptxrt::cli {

/// The output of `ptxrt matmul`: text or libwb's records, and JSON.
class MatmulReport {
 public:
  /// If `libwb` is given, its records replace the text.
  MatmulReport(const MatmulRequest& request, Output& output, std::optional<LibwbRecords> libwb);

  /// Prints one line.
  void log(const std::string& message, Timestamp timestamp = std::source_location::current());

  /// Ends a phase, as Phases::finish() does.
  void finish(std::string name, std::string kind, Timestamp end = std::source_location::current());

  void show_problem(const Device& device, const MatmulShape& shape,
                    std::optional<std::size_t> batch = {});
  void show_kernel(const std::string& name, const Selection& selection);
  void keep_tuning(const TuneReport& report);

  /// Shows the phases' times and the verdict, which end the report. Returns the exit status.
  Status show_verdict(const matrix::Verdict& verdict, std::size_t element_count);

  /// Ends libwb's records with a failed solution, since their readers always expect a solution.
  void show_failure(const Error& error);

  [[nodiscard]] Json& json() const { return output_.json; }

 private:
  /// Logs each line that `show` prints.
  void log_lines(const std::function<void(Output&)>& show,
                 Timestamp timestamp = std::source_location::current());

  const MatmulRequest& request_;
  Output& output_;
  std::optional<LibwbRecords> libwb_;
  Phases phases_;
};

/// Runs the command on one device, or on all ranks of the MPI job.
Status multiply_locally(const MatmulRequest& request, MatmulReport& report);
Status multiply_distributed(const MatmulRequest& request, MatmulReport& report);

}  // namespace ptxrt::cli
