// How a warp's lanes enter and leave routines.
#include <algorithm>
#include <cstring>

#include "cluster.hpp"
#include "failure.hpp"
#include "support/format.hpp"
#include "warp.hpp"

namespace ptxrt::emulator {
namespace {

constexpr std::size_t max_call_depth = 1024;

void pass_value(const Segment& from, const Segment& to) {
  std::copy_n(from.host, std::min(from.size, to.size), to.host);
  if (to.written == nullptr) return;
  // An undefined value stays so, but padding that was never written counts as defined.
  for (std::size_t i = 0; i < to.size; ++i)
    to.written[i] =
        from.written != nullptr && i < from.size ? std::max(from.written[i], defined) : defined;
}

}  // namespace

std::size_t Warp::frame(unsigned lane, std::uint32_t depth) const {
  return depth == 0 ? 0 : returns_[lane][depth - 1].frame;
}

std::uint64_t Warp::special(const SpecialSlot& wanted, std::uint32_t depth, unsigned lane) const {
  switch (wanted.which) {
    case Special::tid:
      return index_in(launch_.block, first_thread_ + lane).at(wanted.part);
    case Special::ntid:
      return launch_.block.at(wanted.part);
    case Special::ctaid:
      return block_.index().at(wanted.part);
    case Special::nctaid:
      return launch_.grid.at(wanted.part);
    case Special::laneid:
      return lane;
    case Special::warpid:
      return number();
    case Special::lane_mask: {
      const LaneMask own = 1U << lane;
      const auto if_bit = [&](unsigned bit, LaneMask lanes) {
        return (wanted.part & bit) != 0 ? lanes : 0;
      };
      return if_bit(1, own - 1) | if_bit(2, own) | if_bit(4, ~(own | (own - 1)));
    }
    case Special::clusterid:
      return block_.index().at(wanted.part) / launch_.cluster.at(wanted.part);
    case Special::nclusterid:
      return launch_.clusters().at(wanted.part);
    case Special::cluster_ctaid:
      return block_.index().at(wanted.part) % launch_.cluster.at(wanted.part);
    case Special::cluster_nctaid:
      return launch_.cluster.at(wanted.part);
    case Special::cluster_ctarank:
      return block_.rank();
    case Special::cluster_nctarank:
      return volume(launch_.cluster);
    case Special::is_explicit_cluster:
      return launch_.has_explicit_cluster ? 1 : 0;
    case Special::smid:
      return (block_.cluster().number() * volume(launch_.cluster) + block_.rank()) %
             launch_.device.sm_count;
    case Special::nsmid:
      return launch_.device.sm_count;
    case Special::gridid:
      return launch_.id;
    case Special::grid_workspace:
      return static_cast<std::uint32_t>(launch_.workspace >> wanted.part);
    case Special::shared_address:
      return block_.rank() * shared_rank_stride + launch_.kernel.shared.address_of(wanted.part);
    case Special::dynamic_shared_bytes:
      return launch_.dynamic_shared_bytes;
    case Special::shared_bytes:
      return launch_.kernel.static_shared_bytes + launch_.dynamic_shared_bytes + wanted.part;
    case Special::frame:
      break;
  }
  return frame(lane, depth);
}

void Warp::enter(const Routine& routine, std::uint32_t depth, LaneMask lanes) {
  if (registers_.size() == depth) registers_.emplace_back();
  std::vector<RegisterRow>& rows = registers_[depth];
  const bool is_new = rows.empty();
  if (rows.size() < routine.slot_count) rows.resize(routine.slot_count);
  if (sanitizer_ != nullptr) shadow_.enter(depth, routine.slot_count, lanes);
  if (depth != 0 || is_new) {
    for (const auto& constant : routine.constants)
      for_each_lane(lanes, [&](unsigned lane) { rows[constant.slot][lane] = constant.bits; });
  }
  for (const auto& wanted : routine.specials)
    for_each_lane(lanes,
                  [&](unsigned lane) { rows[wanted.slot][lane] = special(wanted, depth, lane); });
  schedule({routine.entry, depth, lanes});
}

Segment Warp::bytes_of(const ValueLocation& location, std::uint32_t depth, unsigned lane) {
  if (location.slot != no_slot) {
    if (sanitizer_ != nullptr) shadow_.forget(depth, location.slot, lane);
    return {0, sizeof(std::uint64_t),
            reinterpret_cast<std::byte*>(&registers_[depth][location.slot][lane])};
  }
  const Segment stack = memory_.stack(lane).segment();
  const Address address = frame(lane, depth) + location.offset;
  if (location.size != 0 && !stack.holds(address, location.size))
    throw Failure(CUDA_ERROR_HARDWARE_STACK_ERROR, "the stack was restored to below its frame");
  return location.size == 0 ? Segment{} : stack.part(address, location.size);
}

void Warp::call(LaneMask lanes, const Routine& callee, const CallingConvention& convention) {
  set_fault_lane(first_lane(lanes));
  if (!callee.unsupported_reason.empty())
    throw Failure(CUDA_ERROR_LAUNCH_FAILED, callee.unsupported_reason);
  if (callee.system != nullptr) return call_system(lanes, callee, convention);
  if (convention.arguments.size() != callee.convention.arguments.size()) {
    throw Failure(
        CUDA_ERROR_LAUNCH_FAILED,
        support::format("a call passes {} arguments, but {} takes {}", convention.arguments.size(),
                        callee.name, callee.convention.arguments.size()));
  }
  const std::uint32_t depth = current_.depth;
  if (depth == max_call_depth) {
    throw Failure(CUDA_ERROR_HARDWARE_STACK_ERROR,
                  support::format("calls nest deeper than {}; is this an endless recursion?",
                                  max_call_depth));
  }

  for_each_lane(lanes, [&](unsigned lane) {
    set_fault_lane(lane);
    Stack& stack = memory_.stack(lane);
    const Return back{&callee, &convention, current_.pc,
                      align_up(stack.size(), callee.frame_alignment), stack.size()};
    stack.resize(back.frame + callee.frame_bytes, sanitizer_ != nullptr);
    returns_[lane].push_back(back);
  });
  current_.lanes &= ~lanes;
  enter(callee, depth + 1, lanes);
  for_each_lane(lanes, [&](unsigned lane) {
    for (std::size_t i = 0; i < convention.arguments.size(); ++i)
      pass_value(bytes_of(convention.arguments[i], depth, lane),
                 bytes_of(callee.convention.arguments[i], depth + 1, lane));
  });
}

void Warp::return_from_call(LaneMask lanes) {
  const std::uint32_t depth = current_.depth;
  if (depth == 0) return exit(lanes);
  current_.lanes &= ~lanes;
  for_each_lane(lanes, [&](unsigned lane) {
    set_fault_lane(lane);
    const Return back = returns_[lane].back();
    const auto& given = back.callee->convention.results;
    const auto& wanted = back.convention->results;
    for (std::size_t i = 0; i < std::min(given.size(), wanted.size()); ++i)
      pass_value(bytes_of(given[i], depth, lane), bytes_of(wanted[i], depth - 1, lane));
    returns_[lane].pop_back();
    memory_.stack(lane).resize(back.stack_before, sanitizer_ != nullptr);
    schedule({back.pc, depth - 1, 1U << lane});
  });
}

void Warp::call_system(LaneMask lanes, const Routine& callee, const CallingConvention& convention) {
  const auto segment_of = [](std::uint64_t& value) {
    return Segment{0, sizeof value, reinterpret_cast<std::byte*>(&value)};
  };
  for_each_lane(lanes, [&](unsigned lane) {
    set_fault_lane(lane);
    std::array<std::uint64_t, 5> arguments{};
    for (std::size_t i = 0; i < std::min(arguments.size(), convention.arguments.size()); ++i)
      pass_value(bytes_of(convention.arguments[i], current_.depth, lane),
                 segment_of(arguments.at(i)));
    std::uint64_t result = callee.system(*this, lane, arguments);
    if (!convention.results.empty())
      pass_value(segment_of(result), bytes_of(convention.results[0], current_.depth, lane));
  });
}

}  // namespace ptxrt::emulator
