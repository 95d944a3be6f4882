// Plans resident.cu. A K that is too long for it takes several launches.
#include "ptxrt/tensor_map.hpp"
#include "split_jobs.hpp"

namespace ptxrt::ops::gemm {
namespace {

constexpr Size resident_k = Size{split::resident_chunks} * split::chunk_k;

/// The layout of the streamed operand's tensor map, if TMA can load it from an aligned address.
std::optional<TensorLayout> streamed_layout(const GemmParams& p, bool streams_a) {
  constexpr Size coordinate_limit = Size{1} << 31U;
  constexpr Size pitch_limit = Size{1} << 38U;
  const Size inner_stride = streams_a ? p.a.k : p.b.mn;
  const Size pitch = streams_a ? p.a.mn : p.b.k;
  if (p.k == 0 || inner_stride != 1 || pitch * sizeof(float) % vector_bytes != 0 ||
      std::max(p.m, p.n) >= coordinate_limit || pitch >= pitch_limit)
    return std::nullopt;
  static_assert(split::strip_rows == split::chunk_k);
  return TensorLayout{.extents = {streams_a ? p.k : p.n, streams_a ? p.m : p.k},
                      .box = {split::box_columns, split::strip_rows},
                      .pitches = {pitch},
                      .swizzle = Swizzle::bytes_128};
}

Launcher resident_launcher(const Function& kernel, const LaunchConfig& config,
                           const TileSchedule& schedule, bool streams_a) {
  return [=](const Operands& o) {
    for (Size first = 0; first == 0 || first < o.params.k; first += resident_k) {
      GemmParams p = o.params;
      p.k = std::min(resident_k, p.k - first);
      p.batch.a.offset += first * p.a.k;
      p.batch.b.offset += first * p.b.k;
      if (first != 0) p.beta = 1;

      const View<const std::byte>& streamed = streams_a ? o.a : o.b;
      const BatchedMatrix& place = streams_a ? p.batch.a : p.batch.b;
      const auto layout = streamed_layout(p, streams_a);
      const bool has_map = layout && !place.is_indirect && streamed.address() % vector_bytes == 0;
      const TensorMap map =
          has_map ? make_tensor_map(streamed.as<const float>().subview(place.offset), *layout)
                  : TensorMap{};
      kernel.launch(o.on_stream(config), o.a, o.b, o.c, p, schedule, map, has_map);
    }
  };
}

}  // namespace

Plan plan_resident(const GemmDesc& desc, const DeviceModel& device, const Variant& variant) {
  using split::packed_rows;
  const bool streams_a = variant.text("STREAM") == "a";

  // Consecutive tiles go through the resident operand's groups of 128 rows. With a multiple of
  // `groups` blocks, each block therefore keeps one group.
  const Size groups = ceil_div(streams_a ? desc.n : desc.m, packed_rows);
  const TileSchedule schedule =
      TileGrid{packed_rows, packed_rows, split::chunk_k, streams_a ? 1 : groups}.unsliced(
          desc.extent(), 1);
  const Size blocks = std::max<Size>(device.sm_count / groups, 1) * groups;
  const LaunchConfig config = persistent_split_config(schedule, blocks, 2 * Size{producer_threads});

  const Timings& timings = device.timings;
  const double chunks = to_double(split::chunks_of(desc.k));
  const double launches = to_double(ceil_div(desc.k, resident_k));
  const bool has_map = streamed_layout(params_of(desc.shape(), 1, 0), streams_a).has_value();
  const double job_us =
      chunks * (has_map ? timings.fp16_resident_chunk_us : timings.fp16_resident_copied_chunk_us) +
      launches * timings.fp16_resident_epilogue_us;
  const double block_us = chunks * timings.fp16_resident_convert_us +
                          to_double(ceil_div(schedule.jobs(), blocks)) * job_us;
  const double rereading_us =
      device.memory_us(2 * (launches - 1) * to_double(desc.outputs() * sizeof(float)));
  const double estimate_us = timings.launch_us + launches * timings.fp16_resident_start_us +
                             rereading_us +
                             overlapped_us({to_double(ceil_div(blocks, device.sm_count)) * block_us,
                                            operand_memory_us(desc, device)});

  const auto bind = [=](const Module& module) {
    return resident_launcher(module.function("matmul"), config, schedule, streams_a);
  };
  return {streams_a ? "resident B" : "resident A",
          desc.batch == 1 ? estimate_us : INFINITY,
          config,
          {},
          bind};
}

}  // namespace ptxrt::ops::gemm
