#pragma once

#include "matrix/verify.hpp"
#include "shared_files.hpp"

namespace ptxrt::cli {

/// Collective. Judges each rank's block of C as verify_product() would the whole, and gives every
/// rank the verdict on all. Without `expected`, the reference is OpenBLAS's.
template <Real T>
matrix::Verdict verify_blocks(const SharedInput<T>& a, const SharedInput<T>& b,
                              const std::optional<SharedInput<double>>& expected,
                              const mpi::Block& block, const matrix::Matrix<T>& c,
                              matrix::Arithmetic arithmetic);

}  // namespace ptxrt::cli
