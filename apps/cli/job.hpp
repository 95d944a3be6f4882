// The process as one rank of an MPI job. The rest of the command uses MPI only through this header.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace ptxrt::cli {

/// Initialises MPI if the arguments include --distributed, and silences every rank but 0.
/// Destroying the result finalises MPI. Print everything before that, since mpirun kills the other
/// ranks as soon as one has exited with a failure.
std::shared_ptr<void> join_job(const std::vector<std::string>& arguments);

/// Runs `work`. Under MPI, every rank throws if `work` throws on any.
void on_every_rank(const std::function<void()>& work);

}  // namespace ptxrt::cli
