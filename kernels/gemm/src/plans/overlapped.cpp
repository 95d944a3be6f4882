// Plans overlapped.cu.
#include "split_jobs.hpp"

namespace ptxrt::ops::gemm {
namespace {

using split::packed_rows;

/// The scaled tiles of a batch, and their counters.
class QueueLayout {
 public:
  explicit QueueLayout(const GemmDesc& desc)
      : a_tiles_(ceil_div(desc.m, packed_rows)),
        chunk_tiles_(a_tiles_ + ceil_div(desc.n, packed_rows)),
        chunks_(split::chunks_of(desc.k)),
        steps_(desc.batch * chunks_) {}

  [[nodiscard]] Size tiles() const { return steps_ * chunk_tiles_; }
  [[nodiscard]] Size tile_bytes() const { return tiles() * split::workspace_tile_bytes; }
  [[nodiscard]] Size counter_bytes() const { return (1 + steps_) * sizeof(unsigned); }
  [[nodiscard]] Size bytes() const { return tile_bytes() + counter_bytes(); }

  /// Queues the zeroing of the counters, which follow the tiles in `memory`.
  [[nodiscard]] split::PackQueue start_in(const View<std::byte>& memory,
                                          const Stream& stream) const {
    const View<unsigned> counters = memory.subview(tile_bytes(), counter_bytes()).as<unsigned>();
    counters.fill(0, stream);
    return {.tiles = reinterpret_cast<unsigned char*>(memory.data()),
            .next_ticket = counters.data(),
            .packed = counters.data() + 1,
            .size = static_cast<unsigned>(tiles()),
            .a_tiles = static_cast<unsigned>(a_tiles_),
            .chunk_tiles = Divisor(static_cast<unsigned>(chunk_tiles_)),
            .chunks = Divisor(static_cast<unsigned>(chunks_))};
  }

 private:
  Size a_tiles_;
  Size chunk_tiles_;
  Size chunks_;
  Size steps_;
};

/// The first wave overlaps the packing of its own products, and the later waves that of the rest.
double overlapped_time_us(const GemmDesc& desc, const DeviceModel& device, const QueueLayout& queue,
                          const LastWave& jobs) {
  const Timings& timings = device.timings;
  const double sms = to_double(device.sm_count);
  const double pack_us = timings.fp16_overlapped_tile_us * to_double(queue.tiles()) / sms;
  const double waves = std::ceil(jobs.schedule().jobs() / sms);
  const double rounds = std::min(waves, to_double(desc.batch));
  const double wave_us = jobs.estimate_us() / waves;
  const double first_us = overlapped_us({pack_us / rounds, wave_us});
  const double later_us = overlapped_us({pack_us - pack_us / rounds, (waves - 1) * wave_us});
  return timings.fp16_overlapped_start_us + first_us + later_us;
}

}  // namespace

Plan plan_overlapped(const GemmDesc& desc, const DeviceModel& device, const Variant& /*variant*/) {
  const QueueLayout queue(desc);
  const Timings& timings = device.timings;
  const SplitJobModel model{timings.fp16_overlapped_chunk_us, timings.fp16_epilogue_us,
                            timings.fp16_overlapped_traffic * operand_memory_us(desc, device)};
  // There is no split-K, since a late slice would wait for nearly all the packing.
  const LastWave jobs =
      model.schedule(desc, device, {packed_rows, packed_rows, split::chunk_k, 16}, 1);
  const LaunchConfig config = persistent_split_config(
      jobs.schedule(), device.sm_count, Size{split::converter_threads} + producer_threads);
  const auto bind = [=](const Module& module) -> Launcher {
    return [=, kernel = module.function("matmul")](const Operands& o) {
      kernel.launch(o.on_stream(config), o.a, o.b, o.c, o.params, jobs.schedule(),
                    holding(queue.start_in(o.workspace, o.stream), o.workspace));
    };
  };

  // A shared operand would be packed again for each product.
  const bool is_shared = desc.batch != 1 && (desc.a_is_shared || desc.b_is_shared);
  const bool is_taken = !is_shared && queue.bytes() <= desc.workspace_limit;
  return {"overlapped",
          is_taken ? overlapped_time_us(desc, device, queue, jobs) : INFINITY,
          config,
          {queue.bytes()},
          bind};
}

}  // namespace ptxrt::ops::gemm
