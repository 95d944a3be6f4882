// TMA's copies of boxes: how they clip, fill, swizzle, round and reduce.
#include "core/device_state.hpp"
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

  [[nodiscard]] std::string label() const {
    const auto list = [](const auto& values) {
      return support::join(values, ",", [](auto value) { return std::to_string(value); });
    };
    return support::format("{} {} [{}] box {} at {} swizzle {} offset {} steps {}{}", operation,
                           element.name, list(extents), list(box), list(corner), swizzle,
                           tile_offset, list(steps), fills_with_nan ? " nan" : "");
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
    std::array<cuuint64_t, 5> strides{(extents[0] * matrix_type_bits(element.data) / 8 + 31) / 16 *
                                      16};
    for (std::size_t i = 1; i < extents.size(); ++i) strides.at(i) = strides.at(i - 1) * extents[i];
    const driver::Table& table = *detail::Access::state(context.device())->driver;
    TensorMap map{};
    CUcontext popped = nullptr;
    table.push_current.function(static_cast<CUcontext>(context.native()));
    const CUresult result = table.encode_tensor_map.function(
        reinterpret_cast<CUtensorMap*>(&map), element.type, static_cast<unsigned>(extents.size()),
        tensor.data(), extents.data(), strides.data(), box.data(), steps.data(),
        CU_TENSOR_MAP_INTERLEAVE_NONE, static_cast<CUtensorMapSwizzle>(swizzle),
        CU_TENSOR_MAP_L2_PROMOTION_NONE, static_cast<CUtensorMapFloatOOBfill>(fills_with_nan));
    table.pop_current.function(&popped);
    if (result != CUDA_SUCCESS) throw std::runtime_error("cannot encode the map for " + label());
    return map;
  }

  [[nodiscard]] std::string copy_code() const {
    const std::string place = support::format(
        "[m, {{{}}}]", support::join(corner, ", ", [](int at) { return std::to_string(at); }));
    const std::size_t rank = extents.size();
    if (operation != "load") {
      const bool stores = operation == "store";
      return support::format(
          "cp{}.async.bulk.tensor.{}d.global.shared::cta{}.tile.bulk_group {}, [tile + {}];\n"
          "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;",
          stores ? "" : ".reduce", rank, stores ? "" : "." + operation, place, tile_offset);
    }
    std::size_t bytes = box[0] * matrix_type_bits(element.data) / 8;
    for (std::size_t i = 1; i < rank; ++i) bytes *= (box[i] + steps[i] - 1) / steps[i];
    return support::format(R"(mbarrier.arrive.expect_tx.shared.b64 _, [full], {};
      cp.async.bulk.tensor.{}d.shared::cluster.global.mbarrier::complete_tx::bytes [tile + {}], {}, [full];
      mov.u32 tries, 0;
      again: mbarrier.test_wait.parity.shared.b64 done, [full], 0;
      add.u32 tries, tries, 1; setp.gt.or.u32 done, tries, 100000, done; @!done bra again;)",
                           bytes, rank, tile_offset, place);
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

}  // namespace ptxrt::test
