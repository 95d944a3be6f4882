#include "arrays/matrices.hpp"

namespace ptxrt::python {

Matrices::Matrices(Call& call, nb::handle value, Access access, std::string given_name,
                   const Matrices* result)
    : name(std::move(given_name)), array(call.add(value, access, name)) {
  if (array.shape.size() < 2) {
    throw BadArgument(
        format("{} has shape {}, but needs two dimensions or more", name, array.shape_text()));
  }
  if (result != nullptr && array.dtype != result->array.dtype) {
    throw BadArgument(format("{} has dtype {}, but must have {}", name, name_of(array.dtype),
                             name_of(result->array.dtype)));
  }
  rows = array.shape.end()[-2];
  columns = array.shape.back();
  find_leading();
  find_stride(result != nullptr ? *result : *this);
}

void Matrices::find_leading() {
  const std::size_t row_stride = array.stride(array.shape.size() - 2);
  const std::size_t column_stride = array.stride(array.shape.size() - 1);
  if (array.size() == 0) {
    leading = columns;
  } else if ((columns == 1 || column_stride == 1) && (rows == 1 || row_stride >= columns)) {
    leading = rows == 1 ? columns : row_stride;
  } else if ((rows == 1 || row_stride == 1) && (columns == 1 || column_stride >= rows)) {
    is_transposed = true;
    leading = columns == 1 ? rows : column_stride;
  } else {
    throw BadStrides(format("{} has shape {} and strides {}, but needs contiguous rows or columns",
                            name, array.shape_text(), array.strides_text()));
  }
}

void Matrices::find_stride(const Matrices& result) {
  const std::span own = array.shape.first(array.shape.size() - 2);
  const std::span batch = result.array.shape.first(result.array.shape.size() - 2);
  const auto refuse_shape = [&] {
    throw BadArgument(format("{} has shape {}, whose batch does not broadcast to that of {}", name,
                             array.shape_text(), result.array.shape_text()));
  };
  if (own.size() > batch.size()) refuse_shape();
  bool has_one_stride = true;
  for (std::size_t back = 1; back <= batch.size(); ++back) {
    const std::int64_t size = back <= own.size() ? own[own.size() - back] : 1;
    const std::int64_t wanted = batch[batch.size() - back];
    if (size != wanted && size != 1) refuse_shape();
    if (wanted == 1) continue;
    const std::size_t step = size == 1 || array.size() == 0 ? 0 : array.stride(own.size() - back);
    if (count == 1) stride = step;
    has_one_stride = has_one_stride && step == stride * count;
    count *= wanted;
  }
  if (has_one_stride || count == 0) return;
  throw BadStrides(
      format("{} has shape {} and strides {}, but needs one stride from each matrix to the next",
             name, array.shape_text(), array.strides_text()));
}

void Matrices::require_row_major() const {
  if (!is_transposed) return;
  throw BadStrides(format("{} has shape {} and strides {}, but needs contiguous rows", name,
                          array.shape_text(), array.strides_text()));
}

}  // namespace ptxrt::python
