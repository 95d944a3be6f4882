#include "arrays/numpy.hpp"

#include <bit>

namespace ptxrt::python {

nb::object numpy(const char* name) { return nb::module_::import_("numpy").attr(name); }

nb::object dense_numpy(nb::handle values, nb::handle dtype) {
  return numpy("asarray")(values, "dtype"_a = dtype, "order"_a = "C");
}

std::span<std::byte> bytes_of(nb::handle array) {
  const auto address = nb::cast<std::uintptr_t>(array.attr("__array_interface__")["data"][0]);
  return {std::bit_cast<std::byte*>(address), nb::cast<std::size_t>(array.attr("nbytes"))};
}

ShapedBuffer buffer_over(const Context& context, View<std::byte> memory, nb::handle dtype) {
  const nb::object type = numpy("dtype")(dtype);
  const auto element_bytes = nb::cast<std::size_t>(type.attr("itemsize"));
  if (element_bytes == 0 || memory.size() % element_bytes != 0) {
    throw Error(ErrorKind::usage, format("{} bytes are not whole elements of dtype {}",
                                         memory.size(), nb::str(type).c_str()));
  }
  const auto count = static_cast<std::int64_t>(memory.size() / element_bytes);
  return {context, std::move(memory), type, dtype_from_numpy(type), {count}};
}

}  // namespace ptxrt::python
