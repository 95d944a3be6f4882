#pragma once

#include <mpi.h>

#include "ptxrt/compile.hpp"

namespace ptxrt::mpi {

/// Collective. Compiles for `device`, as Context::load() of a source would, but only on the lowest
/// of the ranks that have the same kind of device, source and options. The others need neither a
/// compiler nor the headers: they receive its result, and report a hit of the cache.
///
/// If a source does not compile, every rank throws its CompileError; else failures are RankErrors.
Compilation compile(MPI_Comm communicator, const Device& device, const Source& source,
                    const CompileOptions& options = {});

}  // namespace ptxrt::mpi
