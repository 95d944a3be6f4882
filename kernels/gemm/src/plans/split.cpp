// Plans split.cu and split_mma.cu, which pack A and B into the workspace and then multiply them.
#include "manifest.hpp"
#include "packed_product.hpp"
#include "split_jobs.hpp"
#include "support/format.hpp"

namespace ptxrt::ops::gemm {
namespace {

using split::chunk_k;
using split::packed_rows;

/// One variant's way through one batch of products.
class SplitPlan {
 public:
  SplitPlan(const GemmDesc& desc, const DeviceModel& device, const Variant& variant)
      : desc_(desc),
        sm_count_(device.sm_count),
        is_portable_(kernel_of(variant).kind == MatmulKernel::mma),
        grid_{packed_rows, is_portable_ ? packed_rows : static_cast<Size>(variant["COLUMNS"]),
              chunk_k, 16, desc.part},
        part_(fitting_subproblem()),
        last_wave_(schedule_subproblem(device)) {}

  [[nodiscard]] std::string name() const {
    return support::format("{}x{}{}", grid_.rows, grid_.columns, is_portable_ ? " split" : "");
  }

  /// The workspace holds the split-K partials, and then the scaled tiles.
  [[nodiscard]] Size workspace_bytes() const {
    return last_wave_.workspace().bytes + packed(part_).bytes();
  }

  [[nodiscard]] double estimate_us(const DeviceModel& device) const {
    if (workspace_bytes() > desc_.workspace_limit) return INFINITY;
    if (desc_.part != Part::whole && (part_.extent.m != desc_.m || part_.extent.n != desc_.n))
      return INFINITY;
    const Timings& timings = device.timings;
    const double start_us = is_portable_                   ? timings.fp16_portable_start_us
                            : grid_.columns == packed_rows ? timings.fp16_narrow_start_us
                                                           : timings.fp16_wide_start_us;
    const double pack_us =
        timings.fp16_pack_traffic * device.memory_us(to_double(packed(part_).bytes()));
    return to_double(subproblems()) * (start_us + pack_us + last_wave_.estimate_us());
  }

  [[nodiscard]] LaunchConfig config() const { return config_of(last_wave_.schedule()); }

  [[nodiscard]] Launcher bind(const Module& module) const {
    return [*this, pack = module.function("matmul_pack"), multiply = module.function("matmul"),
            reduction = module.function("matmul_sum")](const Operands& whole) {
      const GemmParams& p = whole.params;
      for (Size first = 0; first < p.batch.count; first += part_.products) {
        for_each_subproblem({p.m, p.n, p.k}, part_.extent,
                            [&](const Extent& at, const Extent& extent) {
                              launch(pack, multiply, whole, first, at, extent);
                            });
      }
      last_wave_.reduce(reduction, whole, !is_portable_);
    };
  }

 private:
  [[nodiscard]] PackedProduct packed(const Subproblem& part) const {
    return {part, grid_.columns, desc_.a_is_shared, desc_.b_is_shared};
  }

  [[nodiscard]] Size subproblems() const {
    const Extent& step = part_.extent;
    return ceil_div(desc_.batch, part_.products) * ceil_div(desc_.m, step.m) *
           ceil_div(desc_.n, step.n) * ceil_div(desc_.k, step.k);
  }

  /// The largest subproblem whose tiles are within the workspace's limit, or else the smallest.
  [[nodiscard]] Subproblem fitting_subproblem() const {
    const Extent smallest{packed_rows, grid_.columns, chunk_k};
    Subproblem part{desc_.extent(), desc_.batch};
    const auto fits = [&] { return packed(part).bytes() <= desc_.workspace_limit; };
    while (!fits() && part.products > 1) part.products = ceil_div(part.products, 2);
    for (Extent& extent = part.extent; !fits();) {
      Size Extent::*longest = nullptr;
      for (const auto side : {&Extent::m, &Extent::n, &Extent::k}) {
        if (extent.*side > smallest.*side && (longest == nullptr || extent.*side > extent.*longest))
          longest = side;
      }
      if (longest == nullptr) break;
      extent.*longest = ceil_div(extent.*longest, 2 * smallest.*longest) * smallest.*longest;
    }
    return part;
  }

  /// Split-K is only for a single product that is packed whole, so a batch takes two launches.
  [[nodiscard]] LastWave schedule_subproblem(const DeviceModel& device) const {
    GemmDesc part = desc_;
    std::tie(part.m, part.n, part.k) = std::tie(part_.extent.m, part_.extent.n, part_.extent.k);
    part.batch = part_.products;
    part.workspace_limit -= std::min(part.workspace_limit, packed(part_).bytes());

    const Timings& timings = device.timings;
    const double subtiles = to_double(grid_.columns / packed_rows);
    const double chunk_us = is_portable_
                                ? device.step_us(timings.fp16_portable_chunk_us, Unit::mma_f16,
                                                 3.0 * packed_rows * packed_rows * chunk_k)
                            : subtiles == 1 ? timings.fp16_narrow_chunk_us
                                            : timings.fp16_wide_chunk_us;
    const double epilogue_us =
        is_portable_ ? timings.fp16_portable_epilogue_us : timings.fp16_epilogue_us;
    const double memory_us =
        device.memory_us(timings.fp16_mainloop_traffic * to_double(packed(part_).bytes()) +
                         to_double(part.outputs() * sizeof(float)));
    return SplitJobModel{subtiles * chunk_us, subtiles * epilogue_us, memory_us}.schedule(
        part, device, grid_, subproblems() == 1 && desc_.batch == 1 ? SIZE_MAX : 1);
  }

  [[nodiscard]] LaunchConfig config_of(const TileSchedule& schedule) const {
    if (!is_portable_) return persistent_split_config(schedule, sm_count_, producer_threads);
    return {.grid = schedule.jobs(),
            .block = split::consumer_threads,
            .shared_bytes = split::portable_shared_bytes};
  }

  /// Packs and multiplies the subproblem that starts at product `first`, and at `at` in each.
  void launch(const Function& pack, const Function& multiply, const Operands& whole, Size first,
              const Extent& at, const Extent& extent) const {
    GemmParams p = whole.params;
    std::tie(p.m, p.n, p.k) = std::tie(extent.m, extent.n, extent.k);
    if (at.k != 0) p.beta = 1;
    p.batch.count = std::min(part_.products, p.batch.count - first);
    p.batch.a.offset += at.m * p.a.mn + at.k * p.a.k;
    p.batch.b.offset += at.n * p.b.mn + at.k * p.b.k;
    p.batch.c.offset += at.m * p.ldc + at.n;
    const auto from_first = [first](const auto& memory, const BatchedMatrix& matrix) {
      const Size entry_bytes = matrix.is_indirect ? sizeof(float*) : sizeof(float);
      return memory.subview(std::min(first * matrix.stride * entry_bytes, memory.size()));
    };
    const auto a = from_first(whole.a, p.batch.a);
    const auto b = from_first(whole.b, p.batch.b);

    PackedProduct tiles = packed({extent, p.batch.count});
    tiles.place_at(whole.workspace.data() + last_wave_.workspace().bytes);
    if (tiles.tiles() != 0) {
      pack.launch(whole.on_stream({.grid = tiles.tiles(), .block = split::strip_converter_threads}),
                  a, b, p, holding(tiles.a, whole.workspace), tiles.b);
    }
    const TileSchedule schedule =
        subproblems() == 1 ? last_wave_.schedule() : grid_.unsliced(extent, p.batch.count);
    LaunchConfig config = whole.on_stream(config_of(schedule));
    config.programmatic = !is_portable_;
    multiply.launch(config, a, b, from_first(whole.c, p.batch.c), whole.workspace, p, schedule,
                    tiles.a, tiles.b);
  }

  GemmDesc desc_;
  Size sm_count_;
  bool is_portable_;
  TileGrid grid_;
  Subproblem part_;
  LastWave last_wave_;
};

}  // namespace

Plan plan_split(const GemmDesc& desc, const DeviceModel& device, const Variant& variant) {
  const SplitPlan plan(desc, device, variant);
  return {plan.name(),
          plan.estimate_us(device),
          plan.config(),
          {plan.workspace_bytes()},
          [plan](const Module& module) { return plan.bind(module); }};
}

}  // namespace ptxrt::ops::gemm
