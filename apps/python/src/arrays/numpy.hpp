// NumPy arrays as plain host memory, and Buffers of NumPy's dtypes.
#pragma once

#include "arrays/array.hpp"

namespace ptxrt::python {

/// An attribute of the module numpy.
nb::object numpy(const char* name);

/// numpy.asarray(values, dtype), made dense if it is not.
nb::object dense_numpy(nb::handle values, nb::handle dtype = nb::none());

/// The memory of a dense NumPy array.
std::span<std::byte> bytes_of(nb::handle array);

/// A Buffer of one dimension over `memory`. Throws unless that holds whole elements.
ShapedBuffer buffer_over(const Context& context, View<std::byte> memory, nb::handle dtype);

}  // namespace ptxrt::python
