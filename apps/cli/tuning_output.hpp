// What the commands that tune have in common.
#pragma once

#include "command.hpp"
#include "ptxrt/family.hpp"

namespace ptxrt::cli {

/// Prints a line on stderr for each trial. On a terminal, each line overwrites the previous one.
void show_progress(const Trial& trial, std::size_t done, std::size_t total);

/// Prints the trials, and sets the JSON keys `winner`, `trials`, `reference`, `warning`,
/// `strategy`, `space` and `resumed`.
void show(const TuneReport& report, Output& output);

/// The variants that were tried, by their numbers.
std::vector<const Trial*> in_search_order(const TuneReport& report);

/// The results that are already in the file; none if `path` is empty or does not exist. Throws if
/// the file cannot be written, so that no tuning is wasted.
TuningResults results_to_add_to(const std::string& path);

/// Reads the file again, changes its results and writes it, under a lock that keeps other
/// processes' winners.
void update_results(const std::string& path, const std::function<void(TuningResults&)>& change);

/// Adds the report's winner, if any, to the file.
void add_winner(const TuneReport& report, const std::string& path);

/// Throws if the family's winner could not be saved, so that no tuning is wasted.
void require_savable(const FamilyDefinition& definition, const ProblemKeys& keys);

}  // namespace ptxrt::cli
