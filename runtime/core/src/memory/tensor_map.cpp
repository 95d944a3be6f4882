#include "ptxrt/tensor_map.hpp"

#include <algorithm>
#include <bit>

#include "context/context_state.hpp"
#include "support/format.hpp"

namespace ptxrt::detail {
namespace {

template <class... Values>
void require_layout(bool holds, fmt::format_string<const Values&...> problem,
                    const Values&... values) {
  if (!holds) throw Error(ErrorKind::usage, "tensor map: " + support::format(problem, values...));
}

CUtensorMapDataType data_type(Element element, std::size_t element_bytes) {
  if (element == Element::float32) return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
  if (element == Element::float64) return CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
  constexpr std::array by_size{CU_TENSOR_MAP_DATA_TYPE_UINT8, CU_TENSOR_MAP_DATA_TYPE_UINT16,
                               CU_TENSOR_MAP_DATA_TYPE_UINT32, CU_TENSOR_MAP_DATA_TYPE_UINT64};
  return by_size.at(std::countr_zero(element_bytes));
}

}  // namespace

TensorMap make_tensor_map(const Region& memory, const TensorLayout& layout, Element element,
                          std::size_t element_bytes) {
  require_layout(memory.bytes() != 0, "the view is empty");
  const ContextState& context = *memory.context();
  context.device().require(Feature::tensor_maps);
  const auto rank =
      static_cast<unsigned>(std::ranges::find(layout.extents, 0U) - layout.extents.begin());
  require_layout(rank != 0, "there are no extents");
  require_layout(memory.address() % 16 == 0, "the view's address must be a multiple of 16");

  const std::size_t count = memory.bytes() / element_bytes;
  std::array<cuuint64_t, 5> extents{};
  std::array<cuuint64_t, 5> stride_bytes{};
  std::array<unsigned, 5> box{};
  std::size_t stride = 1;
  std::size_t spanned = 1;
  for (unsigned i = 0; i < rank; ++i) {
    if (i != 0 && layout.pitches.at(i - 1) != 0) stride = layout.pitches.at(i - 1);
    extents.at(i) = layout.extents.at(i);
    stride_bytes.at(i) = stride * element_bytes;
    box.at(i) = static_cast<unsigned>(layout.box.at(i));
    require_layout(layout.box.at(i) - 1 < 256, "box[{}] is {}, but must be 1 to 256", i,
                   layout.box.at(i));
    require_layout(i == 0 || stride_bytes.at(i) % 16 == 0,
                   "dimension {} steps by {} bytes, which must be a multiple of 16", i,
                   stride_bytes.at(i));
    require_layout(extents.at(i) - 1 <= (count - spanned) / stride,
                   "the tensor reaches beyond the view's {} elements", count);
    spanned += (extents.at(i) - 1) * stride;
    stride *= extents.at(i);
  }
  const std::size_t row_bytes = box[0] * element_bytes;
  const std::size_t swizzle_bytes = 16U << static_cast<unsigned>(layout.swizzle);
  require_layout(row_bytes % 16 == 0, "box[0] is {} bytes, which must be a multiple of 16",
                 row_bytes);
  require_layout(layout.swizzle == Swizzle::none || row_bytes <= swizzle_bytes,
                 "box[0] is {} bytes, which is more than the swizzle's {}", row_bytes,
                 swizzle_bytes);

  CUtensorMap map{};
  constexpr std::array<unsigned, 5> every_element{1, 1, 1, 1, 1};
  context.call(&driver::Table::encode_tensor_map, &map, data_type(element, element_bytes), rank,
               std::bit_cast<void*>(memory.address()), extents.data(), &stride_bytes[1], box.data(),
               every_element.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
               static_cast<CUtensorMapSwizzle>(layout.swizzle), CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
               CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return std::bit_cast<TensorMap>(map);
}

}  // namespace ptxrt::detail
