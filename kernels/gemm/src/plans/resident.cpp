// Plans resident.cu.
#include "gemm/split_layout.hpp"
#include "plan.hpp"
#include "ptxrt/tensor_map.hpp"

namespace ptxrt::ops::gemm {
namespace {

using namespace split;

/// The tensor map of the streamed operand, if TMA can load it and the pipelines fit beside the
/// resident operand.
std::optional<TensorLayout> streamed_layout(const GemmDesc& desc, bool streams_a) {
  constexpr Size coordinate_limit = Size{1} << 31U;
  constexpr Size pitch_limit = Size{1} << 38U;
  const Size inner_stride = streams_a ? desc.a_strides().k : desc.b_strides().mn;
  const Size pitch = streams_a ? desc.a_strides().mn : desc.b_strides().k;
  const bool is_aligned = (streams_a ? desc.a_is_aligned : desc.b_is_aligned) &&
                          pitch * sizeof(float) % vector_bytes == 0;
  if (inner_stride != 1 || !is_aligned || chunks_of(desc.k) > resident_tma_chunks ||
      std::max(desc.m, desc.n) >= coordinate_limit || pitch >= pitch_limit)
    return std::nullopt;
  static_assert(strip_rows == chunk_k);
  return TensorLayout{.extents = {streams_a ? desc.k : desc.n, streams_a ? desc.m : desc.k},
                      .box = {box_columns, strip_rows},
                      .pitches = {pitch},
                      .swizzle = Swizzle::bytes_128};
}

Launcher resident_launcher(const Module& module, const LaunchConfig& config, bool streams_a,
                           const std::optional<TensorLayout>& layout) {
  Launcher direct = [config, kernel = module.function("matmul")](const Operands& o) {
    kernel.launch(o.on_stream(config), o.a, o.b, o.c, o.params);
  };
  if (!layout) return direct;

  LaunchConfig with_producer = config;
  with_producer.block = resident_tma_threads;
  with_producer.shared_bytes += strip_pipelines_bytes;
  return [=, kernel = module.function("matmul_fed")](const Operands& o) {
    if (o.params.k == 0) return direct(o);  // A tensor map cannot be empty.
    const View<const std::byte>& streamed = streams_a ? o.a : o.b;
    const TensorMap map = make_tensor_map(streamed.as<const float>(), *layout);
    kernel.launch(o.on_stream(with_producer), o.a, o.b, o.c, o.params, holding(map, streamed));
  };
}

}  // namespace

Plan plan_resident(const GemmDesc& desc, const DeviceModel& device, const Variant& variant) {
  const bool streams_a = variant.text("STREAM") == "a";
  const Size chunks = chunks_of(desc.k);
  const Size row_groups = ceil_div(streams_a ? desc.n : desc.m, packed_rows);
  const Size strip_pairs = ceil_div(streams_a ? desc.m : desc.n, Size{2} * strip_rows);
  const Size blocks_per_group = std::clamp<Size>(device.sm_count / row_groups, 1, strip_pairs);
  const LaunchConfig config{
      .grid = {row_groups, blocks_per_group},
      .block = resident_threads,
      .shared_bytes =
          std::min<Size>(chunks, resident_chunks) * packed_tile_bytes + resident_stats_bytes};
  const auto layout = streamed_layout(desc, streams_a);

  const Timings& timings = device.timings;
  const double pair_us =
      (timings.resident_epilogue_us + timings.resident_strip_chunk_us * to_double(chunks)) *
      (layout ? timings.resident_tma_factor : 1);
  const double block_us = timings.resident_pack_chunk_us * to_double(chunks) +
                          to_double(ceil_div(strip_pairs, blocks_per_group)) * pair_us;
  const bool streams_longer = streams_a == (desc.m > desc.n);
  const double reread_us =
      streams_longer ? 0 : timings.resident_reread_traffic * operand_memory_us(desc, device);
  const double estimate_us = timings.launch_us + timings.resident_start_us +
                             to_double(ceil_div(row_groups, device.sm_count)) * block_us +
                             reread_us;

  const auto bind = [=](const Module& module) {
    return resident_launcher(module, config, streams_a, layout);
  };
  return {streams_a ? "resident B" : "resident A",
          chunks <= resident_chunks ? estimate_us : INFINITY,
          config,
          {},
          bind};
}

}  // namespace ptxrt::ops::gemm
