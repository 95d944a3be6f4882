// Giving each rank a device, and failing together.
#pragma once

#include <mpi.h>

#include <functional>

#include "ptxrt/device.hpp"
#include "ptxrt/error.hpp"

namespace ptxrt::mpi {

/// What every rank throws when some have failed. Kind, summary and diagnostics are those of the
/// lowest such rank. The summary starts with that rank and its machine, unless all failed alike.
class RankError : public Error {
 public:
  RankError(const Error& cause, int rank, int failed_count)
      : Error(cause), rank_(rank), failed_count_(failed_count) {}

  [[nodiscard]] int rank() const noexcept { return rank_; }
  [[nodiscard]] int failed_count() const noexcept { return failed_count_; }

 private:
  int rank_;
  int failed_count_;
};

/// Collective. Runs `work`, which must not wait for another rank, and throws a RankError on every
/// rank if it threw on any. So no rank is left waiting for one that has given up.
void run_together(MPI_Comm communicator, const std::function<void()>& work);

/// Collective. The caller's number among the ranks on its machine.
int local_rank(MPI_Comm communicator);

/// Collective. The device that PTXRT_DEVICE names, else the GPU whose number is the local rank,
/// modulo the number of GPUs. Never the emulator unless it is named.
Device local_device(MPI_Comm communicator);

}  // namespace ptxrt::mpi
