// The results of ptxrt check, and the reports of them that CI systems read.
#pragma once

#include "command.hpp"
#include "ptxrt/arch.hpp"

namespace ptxrt::cli {

/// The outcome for one file on one architecture.
struct Verdict {
  std::string file{};
  std::optional<Arch> arch{};
  Status status = Status::yes;
  std::string summary{};  ///< One sentence, such as "yes: k.ptx will load on sm_80".
  std::vector<Diagnostic> diagnostics{};
  double seconds = 0;
};

/// A SARIF 2.1.0 log with a result for each error and warning.
std::string to_sarif(const std::vector<Verdict>& verdicts);

/// A JUnit XML report with a test case for each verdict.
std::string to_junit(const std::vector<Verdict>& verdicts);

}  // namespace ptxrt::cli
