#pragma once

#include "base/casters.hpp"

namespace ptxrt::python {

/// The usual case of ptxrt.matmul(), by a ptxrt.Blas. Returns the product, or None if the arrays
/// need more care or are wrong. `out` may be None only for PyTorch's tensors.
nb::object try_matmul(nb::handle blas, nb::handle left, nb::handle right, nb::handle out);

}  // namespace ptxrt::python
