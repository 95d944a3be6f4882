// What the commands that tune have in common.
#pragma once

#include "command.hpp"
#include "ptxrt/family.hpp"

namespace ptxrt::cli {

/// A line on stderr for each variant; on a terminal, one line that is written over.
void show_progress(const Trial& trial, std::size_t done, std::size_t total);

/// Prints the ranked table, and sets `winner`, `trials`, `reference` and `warning`.
void show(const TuneReport& report, Output& output);

/// What a file of results holds already; none if it is new or has no name. Throws if it cannot be
/// written, which is better known before the measuring.
TuningResults results_to_add_to(const std::string& path);

/// Adds the winner, if any, to what that file holds by now.
void add_winner(const TuneReport& report, const std::string& path);

/// Throws if the family's winner could not be saved, so that no tuning is wasted.
void require_savable(const FamilyDefinition& definition);

}  // namespace ptxrt::cli
