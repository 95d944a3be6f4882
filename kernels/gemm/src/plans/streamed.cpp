// Plans streamed.cu.
#include "packed_product.hpp"
#include "split_jobs.hpp"

namespace ptxrt::ops::gemm {
namespace {

/// The workspace holds the split-K partials, and then the scaled tiles.
Launcher streamed_launcher(const Module& module, LaunchConfig config, const LastWave& last_wave,
                           const PackedProduct& packed) {
  config.programmatic = true;
  return [=, pack = module.function("matmul_pack"),
          kernel = PersistentKernel(module, config, last_wave)](const Operands& o) {
    PackedProduct placed = packed;
    placed.place_at(o.workspace.data() + last_wave.workspace().bytes);
    if (o.params.k != 0) {
      pack.launch(o.on_stream({.grid = placed.tiles(), .block = split::strip_converter_threads}),
                  o.a, o.b, o.params, holding(placed.a, o.workspace), placed.b);
    }
    kernel(o, placed.a.panels() != 0 ? placed.a : placed.b);
  };
}

}  // namespace

Plan plan_streamed(const GemmDesc& desc, const DeviceModel& device, const Variant& variant) {
  using split::packed_rows;
  const bool streams_a = variant.text("STREAM") == "a";
  PackedProduct packed({desc.extent(), desc.batch}, packed_rows, desc.a_is_shared,
                       desc.b_is_shared);
  (streams_a ? packed.a : packed.b).row_tiles = 0;

  const Timings& timings = device.timings;
  const Size row_length = streams_a ? desc.a_row_length() : desc.b_row_length();
  const SplitJobModel model{
      timings.fp16_streamed_chunk_us + shifted_lines_us(row_length, device),
      streams_a ? timings.fp16_streamed_epilogue_us : timings.fp16_transposed_epilogue_us,
      timings.fp16_streamed_traffic * operand_memory_us(desc, device)};
  GemmDesc rest = desc;
  rest.workspace_limit -= std::min(desc.workspace_limit, packed.bytes());

  // The tiles that share streamed rows run together, so that L2 serves all but the first. If
  // they are too many for that, a wave takes a square of tiles.
  constexpr Size wave_side = 12;
  const Size group_rows = streams_a && packed.b.row_tiles <= wave_side ? 1 : wave_side;
  const LastWave last_wave =
      model.schedule(rest, device, {packed_rows, packed_rows, split::chunk_k, group_rows},
                     desc.batch == 1 ? SIZE_MAX : 1);
  const LaunchConfig config =
      persistent_split_config(last_wave.schedule(), device.sm_count, 2 * Size{producer_threads});
  const double estimate_us =
      timings.fp16_streamed_start_us +
      timings.fp16_pack_traffic * device.memory_us(to_double(packed.bytes())) +
      last_wave.estimate_us();
  return {
      streams_a ? "streamed A" : "streamed B",
      packed.bytes() <= desc.workspace_limit ? estimate_us : INFINITY,
      config,
      {last_wave.workspace().bytes + packed.bytes()},
      [=](const Module& module) { return streamed_launcher(module, config, last_wave, packed); }};
}

}  // namespace ptxrt::ops::gemm
