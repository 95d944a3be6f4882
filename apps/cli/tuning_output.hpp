// What the commands that tune have in common.
#pragma once

#include "command.hpp"
#include "ptxrt/tuning.hpp"

namespace ptxrt::cli {

/// A line on stderr for each variant; on a terminal, one line that is written over.
void show_progress(const Trial& trial, std::size_t done, std::size_t total);

/// Prints the ranked table, and sets `winner`, `trials`, `reference` and `warning`.
void show(const TuneReport& report, Output& output);

/// What a file of results holds already, so that writing it loses nothing; none if it is new.
TuningResults results_so_far(const std::string& path);

}  // namespace ptxrt::cli
