#include "special_registers.hpp"

#include <algorithm>
#include <chrono>

#include "warp.hpp"

namespace ptxrt::emulator {
namespace {

struct SpecialRegister {
  std::string_view name;
  Special which;
  std::optional<unsigned> part = 0;  ///< Nothing where .x, .y or .z gives it.
};

constexpr auto per_thread_registers = std::to_array<SpecialRegister>({
    {"%tid", Special::tid, std::nullopt},
    {"%ntid", Special::ntid, std::nullopt},
    {"%ctaid", Special::ctaid, std::nullopt},
    {"%nctaid", Special::nctaid, std::nullopt},
    {"%laneid", Special::laneid},
    {"%warpid", Special::warpid},
    {"%lanemask_lt", Special::lane_mask, 0b001},
    {"%lanemask_eq", Special::lane_mask, 0b010},
    {"%lanemask_le", Special::lane_mask, 0b011},
    {"%lanemask_gt", Special::lane_mask, 0b100},
    {"%lanemask_ge", Special::lane_mask, 0b110},
    {"%clusterid", Special::clusterid, std::nullopt},
    {"%nclusterid", Special::nclusterid, std::nullopt},
    {"%cluster_ctaid", Special::cluster_ctaid, std::nullopt},
    {"%cluster_nctaid", Special::cluster_nctaid, std::nullopt},
    {"%cluster_ctarank", Special::cluster_ctarank},
    {"%cluster_nctarank", Special::cluster_nctarank},
    {"%is_explicit_cluster", Special::is_explicit_cluster},
    {"%smid", Special::smid},
    {"%nsmid", Special::nsmid},
    {"%gridid", Special::gridid},
    {"%envreg1", Special::grid_workspace, 32},
    {"%envreg2", Special::grid_workspace, 0},
    {"%aggr_smem_size", Special::shared_bytes, reserved_shared_bytes},
    {"%dynamic_smem_size", Special::dynamic_shared_bytes},
    {"%total_smem_size", Special::shared_bytes},
});

constexpr auto constant_registers = std::to_array<std::pair<std::string_view, std::uint64_t>>({
    {"%nwarpid", 32},
    {"%current_graph_exec", 0},
});

/// Reads %globaltimer, or %clock, which counts the warp's instructions. `mode` is a right shift.
template <bool WallTime>
void read_time(const Instruction& in, Warp& warp, LaneMask lanes) {
  const std::uint64_t now =
      WallTime
          ? std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count()
          : warp.clock();
  for_each_lane(lanes, [&](unsigned lane) { warp[in.slots[0]][lane] = now >> in.mode; });
}

}  // namespace

bool is_special_vector(std::string_view name) {
  const auto* found = std::ranges::find(per_thread_registers, name, &SpecialRegister::name);
  return found != per_thread_registers.end() && !found->part;
}

std::optional<Slot> special_register(Decoder& decoder, const ptx::Operand& operand) {
  const std::string_view name = operand.name;
  Scopes& scopes = decoder.scopes();
  if (const auto* found = std::ranges::find(per_thread_registers, name, &SpecialRegister::name);
      found != per_thread_registers.end()) {
    const unsigned part = found->part ? *found->part : decoder.component(operand, 4);
    return !found->part && part == 3 ? scopes.constant(0) : scopes.special(found->which, part);
  }
  for (const auto& [known, value] : constant_registers) {
    if (known == name) return scopes.constant(value);
  }
  if (name.starts_with("%reserved_smem_offset_")) {
    const bool is_end = name.ends_with("_end") || name.ends_with("_cap");
    scopes.routine().shared_variables.insert(reserved_shared);
    return is_end ? scopes.constant(reserved_shared_bytes)
                  : scopes.special(Special::shared_address, reserved_shared);
  }
  // No profiler has started the performance counters, and no driver has set the other %envreg.
  if (name.starts_with("%pm") || name.starts_with("%envreg")) return scopes.constant(0);
  const bool wall_time = name.starts_with("%globaltimer");
  if (wall_time || name.starts_with("%clock")) {
    const Slot slot = scopes.temporary();
    decoder.emit({.handler = wall_time ? read_time<true> : read_time<false>,
                  .slots = {slot},
                  .mode = name.ends_with("_hi") ? 32U : 0U});
    return slot;
  }
  return std::nullopt;
}

}  // namespace ptxrt::emulator
