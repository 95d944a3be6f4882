// Every rank runs each test. So a test must not end early on one alone: use EXPECT, not ASSERT.
#pragma once

#include "common/devices.hpp"
#include "messages.hpp"
#include "ptxrt/mpi.hpp"

namespace ptxrt::test {

inline int rank() { return mpi::messages::rank_in(MPI_COMM_WORLD); }
inline int rank_count() { return mpi::messages::size_of(MPI_COMM_WORLD); }
inline bool is_last_rank() { return rank() == rank_count() - 1; }

}  // namespace ptxrt::test
