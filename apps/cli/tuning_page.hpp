#pragma once

#include "ptxrt/tuning.hpp"

namespace ptxrt::cli {

/// A self-contained HTML page with the search's progress, each parameter's effect and the trials.
std::string tuning_page(const TuneReport& report, std::string_view title);

}  // namespace ptxrt::cli
