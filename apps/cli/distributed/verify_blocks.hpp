#pragma once

#include "distributed_files.hpp"
#include "matrix/verify.hpp"

namespace ptxrt::cli {

/// Collective. Verifies each rank's block of C as verify_product() would the whole, and returns the
/// merged verdict on every rank. Without `expected`, OpenBLAS computes the reference.
template <Real T>
matrix::Verdict verify_blocks(const DistributedInput<T>& a, const DistributedInput<T>& b,
                              const std::optional<DistributedInput<double>>& expected,
                              const mpi::Block& block, const matrix::Matrix<T>& c,
                              matrix::Arithmetic arithmetic);

}  // namespace ptxrt::cli
