#pragma once

namespace ptxrt::cli {

/// Installs handlers that remove unfinished output files before SIGINT or another signal ends the
/// process.
void clean_up_when_interrupted();

}  // namespace ptxrt::cli
