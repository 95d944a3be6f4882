#pragma once

#include "command.hpp"
#include "matrix/matrix.hpp"
#include "ptxrt/kernels/cholesky.hpp"

namespace ptxrt::cli {

constexpr std::array cholesky_kernels{CholeskyKernel::single_block, CholeskyKernel::per_column,
                                      CholeskyKernel::automatic};

/// Factors `a` with LAPACK and with each kernel, prints a row for each, and sets the JSON key
/// `versions`. Returns whether every kernel's factor is correct.
template <Real T>
bool compare_versions(const Context& context, const matrix::Matrix<T>& a, CholeskyOptions options,
                      Output& output);

}  // namespace ptxrt::cli
