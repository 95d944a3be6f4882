#include "substitution.hpp"

#include <algorithm>

namespace ptxrt::ops::potrf {
namespace {

constexpr Size ticket_bytes = first_counter * sizeof(unsigned);

/// The columns of one job. Narrow slabs also serve while wide ones would leave SMs idle.
Size slab_width(const TriangularSystem& system, const DeviceModel& device) {
  if (system.columns == 1) return 1;
  constexpr Size overhead_rows = 4;  // A slab's own loads and stores.
  const Size narrow_slabs = ceil_div(system.columns, few_columns);
  const Size rows =
      system.count * narrow_slabs * (ceil_div(system.order, tile_side) + overhead_rows);
  const Size max_rows = system.u.type == DataType::f32 ? device.cholesky.max_f32_narrow_rows
                                                       : device.cholesky.max_f64_narrow_rows;
  return narrow_slabs <= 2 || rows <= max_rows * device.sm_count ? few_columns : tile_side;
}

/// Whether a block should take a whole slab. With more slabs than SMs, the queue of tiles keeps
/// more blocks on each SM, unless a slab is a single tile.
bool suits_whole_slabs(const TriangularSystem& system, Size slabs, const DeviceModel& device) {
  constexpr Size max_blocks = INT32_MAX;
  return slab_shared_bytes(system.order, system.u.type) <= device.shared_bytes_per_block &&
         slabs <= (system.order <= tile_side ? max_blocks : device.sm_count);
}

Size few_columns_shared_bytes(DataType type, Size width) {
  return dispatch(type, [&]<class T>() {
    return width == 1 ? sizeof(FewColumnsStorage<T, 1>) : sizeof(FewColumnsStorage<T, few_columns>);
  });
}

}  // namespace

void Substitution::prepare(Size order) {
  if (order <= max_small_order) {
    kernels_.small(order);
    return;
  }
  kernels_.tiles();
  kernels_.few_columns();
  scratch_.reserve({ticket_bytes + std::max(scratch_bytes_, job_bytes(order, few_columns))});
}

Size Substitution::job_bytes(Size order, Size width) const {
  if (width == tile_side) return sizeof(unsigned);
  return (order - 1) / tile_side * tile_side * width * size_of(kernels_.type());
}

void Substitution::operator()(const TriangularSystem& system, const Stream& stream) {
  if (system.order <= max_small_order) {
    const KernelSet::Small& small = kernels_.small(system.order);
    const Size slabs = ceil_div(system.columns, small.side);
    const SmallSolveParams params{.order = static_cast<unsigned>(system.order),
                                  .columns = system.columns,
                                  .u = system.u.strided(),
                                  .b = system.b.strided(),
                                  .sweep = system.sweep,
                                  .unit_diagonal = system.unit_diagonal,
                                  .slabs = slabs,
                                  .jobs = slabs * system.count};
    return small.substitute.launch(small.config(params.jobs, stream), system.u.memory,
                                   system.b.memory, params);
  }
  if (system.sweep != Sweep::backward) queue_sweep(system, Sweep::forward, stream);
  if (system.sweep != Sweep::forward) queue_sweep(system, Sweep::backward, stream);
}

void Substitution::queue_sweep(const TriangularSystem& system, Sweep sweep, const Stream& stream) {
  const Size width = slab_width(system, kernels_.device());
  TrsmParams params{.order = system.order,
                    .columns = system.columns,
                    .v = system.u.strided(),
                    .b = system.b.strided(),
                    .unit_diagonal = system.unit_diagonal,
                    .slabs = ceil_div(system.columns, width),
                    .first_job = 0,
                    .jobs = 0};
  if (sweep == Sweep::backward) params.reverse();

  const Size all_jobs = params.slabs * system.count;
  if (width == tile_side && suits_whole_slabs(system, all_jobs, kernels_.device())) {
    params.jobs = static_cast<unsigned>(all_jobs);
    const LaunchConfig config{.grid = all_jobs,
                              .block = tile_threads,
                              .shared_bytes = slab_shared_bytes(system.order, system.u.type),
                              .stream = stream};
    return kernels_.tiles().substitute_slab.launch(config, system.u.memory, system.b.memory,
                                                   params);
  }

  constexpr Size max_tickets = Size{1} << 30U;
  const Size rows = ceil_div(system.order, tile_side);
  const Size each_bytes = job_bytes(system.order, width);
  const Size step = std::clamp<Size>(scratch_bytes_ / std::max<Size>(each_bytes, 1), 1,
                                     std::min(all_jobs, max_tickets / rows));
  scratch_.use({ticket_bytes + step * each_bytes}, {}, [&](const View<std::byte>& scratch) {
    for (; params.first_job < all_jobs; params.first_job += step) {
      const Size jobs = std::min(step, all_jobs - params.first_job);
      params.jobs = static_cast<unsigned>(jobs);
      if (each_bytes != 0)
        scratch.subview(0, ticket_bytes + jobs * each_bytes).as<unsigned>().fill(0, stream);
      const auto launch = [&](const Function& kernel, const LaunchConfig& config) {
        kernel.launch(config, system.u.memory, system.b.memory, scratch, params);
      };
      if (width == tile_side) {
        launch(kernels_.tiles().substitute, kernels_.tiles_config(jobs * rows, stream));
        continue;
      }
      launch(width == 1 ? kernels_.few_columns().one : kernels_.few_columns().few,
             {.grid = jobs * rows,
              .block = tile_threads,
              .shared_bytes = few_columns_shared_bytes(kernels_.type(), width),
              .stream = stream});
    }
  });
}

}  // namespace ptxrt::ops::potrf
