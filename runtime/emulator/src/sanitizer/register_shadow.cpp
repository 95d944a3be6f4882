#include "sanitizer/register_shadow.hpp"

#include "sanitizer/sanitizer.hpp"

namespace ptxrt::emulator {

void RegisterShadow::reset() {
  if (has_undefined_ || started_ != 0) {
    for (auto& file : files_) std::ranges::fill(file, Register{});
  }
  has_undefined_ = is_fenced_ = false;
  started_ = committed_ = finished_ = 0;
}

void RegisterShadow::enter(std::uint32_t depth, Slot slots, LaneMask lanes) {
  if (files_.size() == depth) files_.emplace_back();
  std::vector<Register>& file = files_[depth];
  if (file.size() < slots) file.resize(slots);
  if (!has_undefined_) return;
  for (Register& known : std::span(file).first(slots)) known.undefined &= ~lanes;
}

void RegisterShadow::set(Slot slot, LaneMask lanes, Origin origin) {
  Register& known = registers_[slot];
  if (origin == defined || lanes == 0) {
    known.undefined &= ~lanes;
    return;
  }
  known.undefined |= lanes;
  known.origin = origin;
  has_undefined_ = true;
}

void RegisterShadow::add_accumulator(Slot slot, std::uint32_t instruction) {
  registers_[slot].group = started_ = open_group();
  registers_[slot].wgmma = instruction;
}

std::uint32_t RegisterShadow::wait_for_groups(std::uint64_t pending) {
  if (pending < committed_)
    finished_ = std::max(finished_, committed_ - static_cast<std::uint32_t>(pending));
  return finished_;
}

void RegisterShadow::require_defined(Warp& warp, Slot slot, LaneMask lanes) const {
  if (const LaneMask undefined = undefined_lanes(slot) & lanes)
    warp.sanitizer()->report_use(warp, first_lane(undefined), registers_[slot].origin);
}

/// Compilers copy accumulators between virtual registers, so a move only passes the state on.
void RegisterShadow::follow_accumulators(Warp& warp, const DataFlow& flow, unsigned lane) {
  if (flow.kind == DataFlow::Kind::move) {
    for (const Slot to : flow.writes) {
      const Register from = flow.reads.empty() ? Register{} : registers_[flow.reads.front()];
      registers_[to].group = from.group;
      registers_[to].wgmma = from.wgmma;
    }
    return;
  }
  const auto require_finished = [&](const std::vector<Slot>& slots) {
    for (const Slot slot : slots) {
      const Register& known = registers_[slot];
      if (known.group <= finished_) continue;
      warp.sanitizer()->report(warp, lane, known.wgmma, [&] {
        return "touches an accumulator before wgmma.wait_group has waited for the wgmma of " +
               warp.launch().kernel.module->describe(known.wgmma);
      });
    }
  };
  require_finished(flow.reads);
  if (flow.kind != DataFlow::Kind::wgmma) require_finished(flow.writes);
}

/// The lanes whose result depends on the operand `read`.
LaneMask RegisterShadow::lanes_that_matter(Warp& warp, const DataFlow& flow,
                                           std::size_t read) const {
  using enum DataFlow::Kind;
  if (flow.kind == select && flow.reads.size() == 3 && read != 0) {
    const LaneMask first = lanes_set(warp[flow.reads[0]]);
    return read == 1 ? first : ~first;
  }
  if ((flow.kind == both || flow.kind == either) && flow.reads.size() == 2) {
    const Slot other = flow.reads[1 - read];
    const LaneMask is_true = lanes_set(warp[other]);
    return undefined_lanes(other) | (flow.kind == both ? is_true : ~is_true);
  }
  return all_lanes;
}

void RegisterShadow::follow(Warp& warp, const Instruction& instruction, LaneMask path,
                            LaneMask lanes) {
  using enum DataFlow::Kind;
  const DataFlow& flow = warp.launch().program().flows[instruction.flow];
  if (started_ > finished_ && lanes != 0) follow_accumulators(warp, flow, first_lane(lanes));
  if (!has_undefined_) return;

  LaneMask undefined = 0;
  Origin origin = defined;
  const auto take_in = [&](Slot slot, LaneMask matter) {
    if (flow.kind >= effect) return require_defined(warp, slot, matter);
    if ((undefined_lanes(slot) & matter) == 0) return;
    undefined |= undefined_lanes(slot) & matter;
    origin = registers_[slot].origin;
  };
  if (instruction.guard != no_slot) take_in(instruction.guard, path);
  for (const Slot slot : flow.addresses) require_defined(warp, slot, lanes);
  if (flow.kind >= transfer) return;
  for (std::size_t i = 0; i < flow.reads.size(); ++i) {
    if (undefined_lanes(flow.reads[i]) != 0)
      take_in(flow.reads[i], lanes & lanes_that_matter(warp, flow, i));
  }
  for (const Slot slot : flow.writes) {
    set(slot, lanes, defined);
    set(slot, undefined, origin);
  }
}

}  // namespace ptxrt::emulator
