// TMA's copies of boxes: how they clip, fill, swizzle, round and reduce.
#include "common/devices.hpp"
#include "differential/instructions/driver_call.hpp"
#include "differential/instructions/matrix_data.hpp"
#include "differential/instructions/probe.hpp"
#include "ptxrt/ptxrt.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::test {
namespace {

struct TensorElement {
  CUtensorMapDataType type;
  std::string_view name;
  std::string_view data;  ///< For matrix_data().
};

constexpr TensorElement tensor_u8{CU_TENSOR_MAP_DATA_TYPE_UINT8, "u8", "u8"};
constexpr TensorElement tensor_u32{CU_TENSOR_MAP_DATA_TYPE_UINT32, "u32", "s32"};
constexpr TensorElement tensor_s32{CU_TENSOR_MAP_DATA_TYPE_INT32, "s32", "s32"};
constexpr TensorElement tensor_u64{CU_TENSOR_MAP_DATA_TYPE_UINT64, "u64", "f64"};
constexpr TensorElement tensor_s64{CU_TENSOR_MAP_DATA_TYPE_INT64, "s64", "f64"};
constexpr TensorElement tensor_f16{CU_TENSOR_MAP_DATA_TYPE_FLOAT16, "f16", "f16"};
constexpr TensorElement tensor_bf16{CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, "bf16", "bf16"};
constexpr TensorElement tensor_f32{CU_TENSOR_MAP_DATA_TYPE_FLOAT32, "f32", "f32"};
constexpr TensorElement tensor_f32_ftz{CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ, "f32.ftz", "f32"};
constexpr TensorElement tensor_tf32{CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, "tf32", "f32"};
constexpr TensorElement tensor_tf32_ftz{CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ, "tf32.ftz", "f32"};
constexpr TensorElement tensor_f64{CU_TENSOR_MAP_DATA_TYPE_FLOAT64, "f64", "f64"};

/// The corners of the bounding box, and a load's offsets. The box is then {channels, pixels}.
struct Im2col {
  std::vector<int> lower;
  std::vector<int> upper;
  std::vector<int> offsets;
};

std::string listed(const auto& values) {
  return support::join(values, ",", [](auto value) { return std::to_string(value); });
}

struct BoxCopy {
  static constexpr std::size_t tensor_words = 4096;
  static constexpr std::size_t tile_words = 1024;

  TensorElement element;
  std::vector<cuuint64_t> extents;
  std::vector<unsigned> box;
  std::vector<int> corner;
  unsigned swizzle = 0;
  std::size_t tile_offset = 0;
  std::vector<unsigned> steps{1, 1, 1, 1, 1};
  bool fills_with_nan = false;
  std::string operation = "load";  ///< Or "store", or a reduction.
  unsigned interleave = 0;
  std::optional<Im2col> im2col{};

  [[nodiscard]] std::size_t slice_bytes() const { return std::size_t{8} << interleave; }
  [[nodiscard]] std::size_t element_bytes() const { return matrix_type_bits(element.data) / 8; }

  [[nodiscard]] std::string label() const {
    std::string text =
        support::format("{} {} [{}] box {} at {} swizzle {} offset {} steps {}{}", operation,
                        element.name, listed(extents), listed(box), listed(corner), swizzle,
                        tile_offset, listed(steps), fills_with_nan ? " nan" : "");
    if (interleave != 0) text += support::format(" in slices of {}", slice_bytes());
    if (im2col) {
      text += support::format(" im2col {} to {} by {}", listed(im2col->lower),
                              listed(im2col->upper), listed(im2col->offsets));
    }
    return text;
  }

  /// Ordinary, subnormal and special values, in turn.
  [[nodiscard]] Values data(Role role, std::size_t words) const {
    const std::array kinds{matrix_data(element.data, role, 2, words),
                           matrix_data(element.data, role, 3, words),
                           matrix_data(element.data, role, element.data == "f64" ? 0 : 5, words)};
    Values mixed(words);
    for (std::size_t i = 0; i < words; ++i) mixed[i] = kinds.at(i % kinds.size())[i];
    return mixed;
  }

  [[nodiscard]] TensorMap encode(const Context& context, const View<std::uint64_t>& tensor) const {
    std::array<cuuint64_t, 5> strides{interleave != 0
                                          ? extents[0] * slice_bytes() + 32
                                          : (extents[0] * element_bytes() + 31) / 16 * 16};
    for (std::size_t i = 1; i < extents.size(); ++i) strides.at(i) = strides.at(i - 1) * extents[i];
    TensorMap map{};
    const auto encode_by = [&](auto entry, auto... shape) {
      call_driver(context, entry, reinterpret_cast<CUtensorMap*>(&map), element.type,
                  static_cast<unsigned>(extents.size()), tensor.data(), extents.data(),
                  strides.data(), shape..., steps.data(),
                  static_cast<CUtensorMapInterleave>(interleave),
                  static_cast<CUtensorMapSwizzle>(swizzle), CU_TENSOR_MAP_L2_PROMOTION_NONE,
                  static_cast<CUtensorMapFloatOOBfill>(fills_with_nan));
    };
    im2col ? encode_by(&driver::Table::encode_im2col_map, im2col->lower.data(),
                       im2col->upper.data(), box[0], box[1])
           : encode_by(&driver::Table::encode_tensor_map, box.data());
    return map;
  }

  [[nodiscard]] std::size_t loaded_bytes() const {
    std::size_t bytes = interleave != 0 ? slice_bytes() : box[0] * element_bytes();
    if (im2col) return bytes * box[1];
    const std::size_t channels = interleave != 0 ? extents.size() - 2 : 0;
    for (std::size_t i = 0; i < extents.size(); ++i)
      bytes *= i == channels ? 1 : (box[i] + steps[i] - 1) / steps[i];
    return bytes;
  }

  [[nodiscard]] std::string copy_code() const {
    const std::string place = support::format("[m, {{{}}}]", listed(corner));
    const std::size_t rank = extents.size();
    if (operation != "load") {
      const bool stores = operation == "store";
      return support::format(
          "cp{}.async.bulk.tensor.{}d.global.shared::cta{}.{}.bulk_group {}, [tile + {}];\n"
          "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;",
          stores ? "" : ".reduce", rank, stores ? "" : "." + operation,
          im2col ? "im2col_no_offs" : "tile", place, tile_offset);
    }
    return support::format(R"(mbarrier.arrive.expect_tx.shared.b64 _, [full], {};
      cp.async.bulk.tensor.{}d.shared::cluster.global{}.mbarrier::complete_tx::bytes [tile + {}], {}, [full]{};
      mov.u32 tries, 0;
      again: mbarrier.test_wait.parity.shared.b64 done, [full], 0;
      add.u32 tries, tries, 1; setp.gt.or.u32 done, tries, 100000, done; @!done bra again;)",
                           loaded_bytes(), rank, im2col ? ".im2col" : "", tile_offset, place,
                           im2col ? ", {" + listed(im2col->offsets) + "}" : "");
  }

  /// Returns the tile after a load, and the tensor after anything else.
  Values operator()(const Context& context) const {
    const std::string text =
        support::format(R"({}.shared .align 1024 .b8 tile[{}]; .shared .align 8 .b64 full;
      .entry probe(.param .align 64 .b8 map[128], .param .u64 words) {{
      .reg .b32 t, own, tries; .reg .b64 m, at, word; .reg .pred done, idle;
      mov.u32 t, %tid.x; mov.u32 own, tile; mad.lo.u32 own, t, 8, own; setp.ne.u32 idle, t, 0;
      mov.u64 m, map; cvta.param.u64 m, m; ld.param.u64 at, [words]; mad.wide.u32 at, t, 8, at;
      ld.global.b64 word, [at]; st.shared.b64 [own], word; @!idle mbarrier.init.shared.b64 [full], 1;
      fence.proxy.async; bar.sync 0; @idle bra copied;
      {}
      copied: bar.sync 0; ld.shared.b64 word, [own]; st.global.b64 [at], word; }})",
                        probe_header, 8 * tile_words, copy_code());
    const auto tensor = context.upload(data(Role::a, tensor_words));
    const auto tile = context.upload(data(Role::c, tile_words));
    context.load(Image::from_string(text))
        .function("probe")
        .launch({.block = tile_words}, encode(context, tensor), tile);
    return (operation == "load" ? tile : tensor).download();
  }
};

/// Boxes that both loads and stores can have.
std::vector<BoxCopy> common_boxes() {
  std::vector<BoxCopy> copies{
      {tensor_u8, {1001}, {256}, {896}},
      {tensor_f16, {37, 9}, {24, 8}, {16, 4}},
      {tensor_f64, {7, 5, 4}, {4, 3, 3}, {4, 1, 2}},
      {tensor_u32, {10, 3, 4, 3}, {8, 2, 3, 2}, {4, 2, 1, 0}, 1},
      {tensor_u8, {40, 3, 2, 3, 4}, {32, 2, 2, 2, 3}, {16, 1, 0, 2, 2}},
      {tensor_u32, {16, 20, 7}, {8, 11, 6}, {4, 3, 2}, 0, 128, {1, 3, 2}},
  };
  for (const unsigned swizzle : {1, 2, 3}) {
    for (const std::size_t offset : {0, 384})
      copies.push_back({tensor_f16, {100, 30}, {8U << swizzle, 19}, {64, 14}, swizzle, offset});
    copies.push_back({tensor_f16, {100, 30}, {4U << swizzle, 19}, {8, 2}, swizzle});
  }
  for (const TensorElement& element : {tensor_f32, tensor_f32_ftz, tensor_tf32, tensor_tf32_ftz})
    copies.push_back({element, {64, 40}, {64, 32}, {0, 0}});
  return copies;
}

std::vector<Probe> probes_of(const std::vector<BoxCopy>& copies) {
  std::vector<Probe> probes;
  for (const BoxCopy& copy : copies) probes.push_back({copy.label(), copy});
  return probes;
}

/// Adds a store, or for u32 a reduction, for each of the loads so far.
void add_stores(std::vector<BoxCopy>& copies) {
  for (BoxCopy copy : std::vector(copies)) {
    copy.operation = copy.element.name == "u32" ? "add" : "store";
    copies.push_back(copy);
  }
}

BoxCopy column(BoxCopy copy, Im2col mode) {
  copy.im2col = std::move(mode);
  return copy;
}

TEST(Im2colFaults, AreThoseOfAnH100) {
  const auto fault_in = [](const BoxCopy& copy) {
    return message_of([&] { return copy(Context(Device::emulator({.arch = 90, .sm_count = 3}))); });
  };
  BoxCopy copy =
      column({tensor_f16, {8, 5, 4, 3}, {8, 12}, {0, 4, 1, 0}}, {{-1, 0}, {-2, 0}, {0, 0}});
  EXPECT_THAT(fault_in(copy), HasSubstr("starts at 4 in W, but its bounding box is -1 to 2"));
  copy.corner[1] = 0;
  copy.operation = "store";
  EXPECT_THAT(fault_in(copy), HasSubstr("the bounding box of a store must lie within the tensor"));
}

}  // namespace

std::vector<Probe> tensor_load_probes() {
  std::vector<BoxCopy> copies = common_boxes();
  copies.push_back({tensor_u32, {10, 6}, {16, 12}, {-4, -3}, 2});
  copies.push_back({tensor_u32, {10, 6}, {4, 2}, {400, 0}});
  for (const TensorElement& element :
       {tensor_f16, tensor_bf16, tensor_f32, tensor_tf32, tensor_f64})
    copies.push_back({element, {11, 3}, {24, 5}, {-8, -1}, 0, 0, {1, 1}, true});
  return probes_of(copies);
}

std::vector<Probe> tensor_store_probes() {
  std::vector<BoxCopy> copies = common_boxes();
  for (BoxCopy& copy : copies) copy.operation = "store";
  const auto reduce = [&](std::initializer_list<const char*> operations,
                          std::initializer_list<TensorElement> elements) {
    for (const char* operation : operations) {
      for (const TensorElement& element : elements)
        copies.push_back({element, {32, 27}, {32, 30}, {0, 0}, 0, 0, {1, 1}, false, operation});
    }
  };
  reduce({"add"},
         {tensor_u32, tensor_s32, tensor_u64, tensor_f16, tensor_bf16, tensor_f32, tensor_f32_ftz});
  reduce({"min", "max"}, {tensor_u32, tensor_s32, tensor_u64, tensor_s64, tensor_f16, tensor_bf16});
  reduce({"inc", "dec", "and", "or", "xor"}, {tensor_u32});
  return probes_of(copies);
}

std::vector<Probe> im2col_probes() {
  const std::vector<cuuint64_t> images{21, 5, 4, 3};
  std::vector<BoxCopy> copies{
      column({tensor_u32, {12, 7, 3}, {4, 30}, {4, 2, 1}}, {{0}, {-2}, {1}}),
      column({tensor_f16, images, {16, 40}, {16, 2, 1, 0}, 1}, {{0, 0}, {-1, -2}, {1, 2}}),
      column({tensor_f16, images, {16, 20}, {0, 1, 1, 0}, 3, 384}, {{1, 0}, {0, -1}, {0, 0}}),
      column({tensor_u32, images, {8, 24}, {0, 1, 1, 0}, 0, 0, {1, 2, 3, 2}},
             {{0, 0}, {0, 0}, {1, 0}}),
      column({tensor_u8, {32, 4, 3, 3, 2}, {16, 50}, {16, 1, 1, 1, 0}},
             {{0, 0, 0}, {-1, 0, -1}, {1, 0, 1}}),
  };
  add_stores(copies);
  copies.push_back(column({tensor_f16, images, {8, 50}, {0, -1, -2, 0}, 0, 0, {1, 2, 2, 1}},
                          {{-1, -2}, {-1, 0}, {2, 1}}));
  copies.push_back(column({tensor_tf32, images, {8, 70}, {-4, 0, 0, -1}, 0, 0, {1, 1, 1, 1}, true},
                          {{0, 0}, {1, 2}, {0, 0}}));
  return probes_of(copies);
}

std::vector<Probe> interleaved_probes() {
  std::vector<BoxCopy> copies;
  const auto add = [&](BoxCopy copy) {
    for (const unsigned interleave : {1, 2}) {
      copy.interleave = interleave;
      copies.push_back(copy);
    }
  };
  add({tensor_f16, {13, 5, 3}, {16, 3, 3}, {3, 3, 1}, 1});
  add({tensor_u32, {16, 5, 3, 3}, {12, 4, 3, 2}, {1, 1, 2, 0}, 3, 128, {2, 2, 1, 1}});
  add({tensor_u8, {6, 2, 3, 2, 2}, {16, 2, 2, 2, 2}, {0, 0, 1, 1, 0}});
  add(column({tensor_f16, {16, 5, 3, 3}, {16, 70}, {8, 1, 1, 0}, 1, 0, {3, 1, 1, 1}},
             {{0, 0}, {-1, -2}, {1, 2}}));
  add_stores(copies);
  add({tensor_f16, {5, 5, 3}, {8, 3, 2}, {-2, 1, -1}, 1, 0, {1, 1, 1}, true});
  return probes_of(copies);
}

}  // namespace ptxrt::test
