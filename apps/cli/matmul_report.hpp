#pragma once

#include "libwb_records.hpp"
#include "matmul_request.hpp"
#include "matrix/verify.hpp"

namespace ptxrt::cli {

/// All that `ptxrt matmul` says: as text or as libwb's records, and as JSON.
class MatmulReport {
 public:
  /// With `libwb`, its records take the place of the text.
  MatmulReport(const MatmulRequest& request, Output& output, std::optional<LibwbRecords> libwb);

  /// Prints one line.
  void log(const std::string& message, Moment moment = std::source_location::current());

  /// Ends a phase, as Phases::finish() does.
  void finish(std::string name, std::string kind, Moment end = std::source_location::current());

  void show_problem(const Device& device, const MatmulShape& shape);
  void show_kernel(const std::string& name, const Selection& selection);
  void keep_tuning(const TuneReport& report);

  /// Shows the phases too, and ends the report.
  Status show_verdict(const matrix::Verdict& verdict, std::size_t element_count);

  /// Ends libwb's records, whose readers look for a solution whatever has happened.
  void show_failure(const Error& error);

  [[nodiscard]] Json& json() const { return output_.json; }

 private:
  /// Logs each line that `show` prints.
  void log_lines(const std::function<void(Output&)>& show,
                 Moment moment = std::source_location::current());

  const MatmulRequest& request_;
  Output& output_;
  std::optional<LibwbRecords> libwb_;
  Phases phases_;
};

/// The command's work on one device, and on all ranks of the MPI job.
Status multiply_locally(const MatmulRequest& request, MatmulReport& report);
Status multiply_distributed(const MatmulRequest& request, MatmulReport& report);

}  // namespace ptxrt::cli
