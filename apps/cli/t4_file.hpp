// T4, the format of tuning results that Kernel Tuner and KTT share.
#pragma once

#include "ptxrt/tuning.hpp"

namespace ptxrt::cli {

/// The trials in a T4 file, except those that it marks as outside the constraints.
std::vector<Trial> read_t4(const std::string& path);

/// The report's trials as a T4 file, in the order of the search.
std::string t4_text(const TuneReport& report);

}  // namespace ptxrt::cli
