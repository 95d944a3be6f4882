#include "shape_check.hpp"

#include "ptxrt/names.hpp"
#include "support/format.hpp"

namespace ptxrt {

using support::format;

std::string to_string(const Dim3& extent) {
  return format("{} x {} x {}", extent.x, extent.y, extent.z);
}

namespace detail {
namespace {

[[noreturn]] void refuse(const FunctionState& kernel, std::string_view problem) {
  const auto name = qualified_name(kernel.signature.demangled);
  throw LaunchError(format("{}: {}", name, problem), std::string(name));
}

void check_extent(const FunctionState& kernel, std::string_view what, const Dim3& extent,
                  const std::array<std::size_t, 3>& limit) {
  const std::array values{extent.x, extent.y, extent.z};
  for (std::size_t axis = 0; axis < values.size(); ++axis) {
    const auto start = format("{}.{} is {}", what, "xyz"[axis], values.at(axis));
    if (values.at(axis) < 1) refuse(kernel, start + ", but it must be at least 1");
    if (static_cast<std::size_t>(values.at(axis)) <= limit.at(axis)) continue;
    const bool x_has_room = what == "grid" && axis != 0;
    refuse(
        kernel,
        format("{}, but the device allows at most {}{}", start, limit.at(axis),
               x_has_room ? format("\n  put the long side on grid.x, which goes up to {}", limit[0])
                          : ""));
  }
}

/// An SM hands out registers to whole warps, in units of eight per thread, from four equal files.
std::size_t registers_needed(std::size_t threads, std::size_t per_thread) {
  return ceil_div(threads, 128) * 128 * ceil_div(per_thread, 8) * 8;
}

}  // namespace

void refuse_shape(const LaunchConfig& config, const FunctionState& kernel) {
  const DeviceLimits& limits = kernel.context.properties().limits;
  check_extent(kernel, "grid", config.grid, limits.grid);
  check_extent(kernel, "block", config.block, limits.block);

  const std::size_t threads = volume(config.block);
  const auto block = format("the block is {} = {} threads", to_string(config.block), threads);
  if (threads > limits.threads_per_block) {
    refuse(kernel, format("{}, but the device allows at most {}", block, limits.threads_per_block));
  }
  if (const auto& required = kernel.signature.required_block) {
    const Dim3 shape((*required)[0], (*required)[1], (*required)[2]);
    if (shape != config.block) {
      refuse(kernel, format("{}, but the kernel requires {} (.reqntid)", block, to_string(shape)));
    }
  }
  const std::size_t registers = kernel.resources.registers.value_or(0);
  if (kernel.signature.max_threads != kernel.max_threads &&
      registers_needed(kernel.max_threads + 32, registers) > limits.registers_per_block) {
    refuse(kernel,
           format("{} of {} registers each, which takes {} registers, but a block has {}\n  use at "
                  "most {} threads, or load with {{.threads_per_block = {}}}",
                  block, registers, registers_needed(threads, registers),
                  limits.registers_per_block, kernel.max_threads, threads));
  }
  refuse(kernel, format("{}, but the kernel was compiled for at most {} (__launch_bounds__, "
                        ".maxntid or the max_threads_per_block option)",
                        block, kernel.max_threads));
}

void check_shared(std::size_t dynamic_bytes, const FunctionState& kernel) {
  const std::size_t ceiling = kernel.context.properties().limits.shared_bytes_opt_in;
  const std::size_t fixed = kernel.resources.shared_bytes.value_or(0);
  if (dynamic_bytes <= ceiling - fixed) return;
  refuse(kernel, format("{} bytes of dynamic shared memory and {} of static are more than the {} "
                        "that the device allows a block\n  ask for at most {}",
                        dynamic_bytes, fixed, ceiling, ceiling - fixed));
}

}  // namespace detail
}  // namespace ptxrt
