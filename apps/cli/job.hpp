// The process as one rank of an MPI job. This is all that the rest of the command knows of MPI.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace ptxrt::cli {

/// Starts MPI if the arguments ask for --distributed, and silences every rank but the first.
/// Dropping the result ends MPI. That must come after all printing, since mpirun kills the other
/// ranks as soon as one has exited with a failure.
std::shared_ptr<void> join_job(const std::vector<std::string>& arguments);

/// Runs `work`. In a job, all ranks throw if any does.
void on_every_rank(const std::function<void()>& work);

}  // namespace ptxrt::cli
