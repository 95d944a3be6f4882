// Everything in ptxrt::mpi; docs/distributed.md describes it. The host initialises MPI. A call that
// is "collective" must be made by all ranks of its communicator, in the same order; if it fails on
// one of them, it throws on all.
#pragma once

#include "ptxrt/mpi/compile.hpp"
#include "ptxrt/mpi/grid.hpp"
#include "ptxrt/mpi/ranks.hpp"
#include "ptxrt/mpi/summa.hpp"
