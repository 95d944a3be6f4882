#include "emulator/warp.hpp"

#include <algorithm>

#include "emulator/failure.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace {

using support::format;

unsigned first_lane(LaneMask lanes) { return static_cast<unsigned>(std::countr_zero(lanes)); }

LaneMask lanes_set(const Row& predicate) {
  LaneMask lanes = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    lanes |= static_cast<LaneMask>(predicate[lane] & 1U) << lane;
  }
  return lanes;
}

}  // namespace

Warp::Warp(const Launch& launch, std::span<std::byte> shared, unsigned first_thread,
           unsigned threads)
    : launch_(launch),
      shared_(shared),
      first_thread_(first_thread),
      present_(all_lanes >> (warp_size - threads)),
      rows_(launch.program.slot_count),
      local_(launch.program.local_bytes * threads) {
  for (const auto& constant : launch.program.constants) rows_[constant.slot].fill(constant.bits);
}

Index3 Warp::thread_index(unsigned lane) const {
  const unsigned thread = first_thread_ + lane;
  const Index3& block = launch_.block;
  return {thread % block[0], thread / block[0] % block[1], thread / (block[0] * block[1])};
}

std::uint64_t Warp::special(const SpecialSlot& wanted, const Index3& block, unsigned lane) const {
  switch (wanted.which) {
    case Special::tid:
      return thread_index(lane).at(wanted.axis);
    case Special::ntid:
      return launch_.block.at(wanted.axis);
    case Special::ctaid:
      return block.at(wanted.axis);
    case Special::nctaid:
      return launch_.grid.at(wanted.axis);
    case Special::laneid:
      return lane;
    case Special::warpid:
      return first_thread_ / warp_size;
    case Special::dynamic_shared_bytes:
      break;
  }
  return launch_.dynamic_shared_bytes;
}

void Warp::start(const Index3& block) {
  for (const auto& wanted : launch_.program.specials) {
    for_each_lane(present_,
                  [&](unsigned lane) { rows_[wanted.slot][lane] = special(wanted, block, lane); });
  }
  live_ = present_;
  schedule({0, present_});
}

void Warp::schedule(Path path) {
  const auto place = std::ranges::lower_bound(ready_, path.next, std::greater{}, &Path::next);
  if (place != ready_.end() && place->next == path.next) {
    place->lanes |= path.lanes;
  } else {
    ready_.insert(place, path);
  }
}

void Warp::run() {
  try {
    while (!ready_.empty()) {
      current_ = ready_.back();
      ready_.pop_back();
      run_path();
      if (current_.lanes != 0) schedule(current_);
      if (!gathering_.empty()) finish_gathers();
    }
  } catch (const Failure& failure) {
    throw Failure(failure.code(), format("{}: {}", place(lane_, current_.next), failure.what()));
  }
}

/// Runs the current path until it ends, waits, or is no longer the furthest behind.
void Warp::run_path() {
  const Instruction* code = launch_.program.code.data();
  do {
    const Instruction& instruction = code[current_.next++];
    LaneMask lanes = current_.lanes;
    if (instruction.guard != no_slot) {
      const LaneMask set = lanes_set(rows_[instruction.guard]);
      lanes &= instruction.guard_negated ? ~set : set;
    }
    if (lanes != 0) instruction.action(instruction, *this, lanes);
  } while (current_.lanes != 0 && (ready_.empty() || current_.next < ready_.back().next));
}

void Warp::branch(LaneMask lanes, std::uint32_t target) {
  if (lanes == current_.lanes) {
    current_.next = target;
  } else {
    current_.lanes &= ~lanes;
    schedule({target, lanes});
  }
}

void Warp::exit(LaneMask lanes) {
  current_.lanes &= ~lanes;
  live_ &= ~lanes;
}

void Warp::wait_at_barrier(LaneMask lanes, unsigned barrier) {
  current_.lanes &= ~lanes;
  at_barrier_.push_back({current_.next, lanes, barrier});
}

unsigned Warp::barrier() const { return at_barrier_.empty() ? 0 : at_barrier_.front().barrier; }

void Warp::require_all_at(unsigned barrier) const {
  const auto deadlock = [this](const Path& path, std::string_view reason) {
    return Failure(CUDA_ERROR_LAUNCH_FAILED,
                   format("{}: {}", place(first_lane(path.lanes), path.next), reason));
  };
  if (!gathering_.empty()) {
    throw deadlock(gathering_.front(), "waits for lanes of its warp that will never arrive");
  }
  for (const Path& path : at_barrier_) {
    if (path.barrier == barrier) continue;
    throw deadlock(path, format("waits at barrier {} while other threads wait at barrier {}, so "
                                "neither can complete",
                                path.barrier, barrier));
  }
}

void Warp::pass_barrier() {
  for (const Path& path : at_barrier_) schedule(path);
  at_barrier_.clear();
}

void Warp::gather(LaneMask lanes, const Row& values, const Row& members) {
  for_each_lane(lanes, [&](unsigned lane) {
    offered_[lane] = values[lane];
    members_[lane] = static_cast<LaneMask>(members[lane]);
    if (((members_[lane] >> lane) & 1U) != 0) return;
    blame(lane);
    throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  format("the mask {:#x} leaves out the lane that uses it", members_[lane]));
  });
  current_.lanes &= ~lanes;
  gathering_.push_back({current_.next, lanes});
}

void Warp::finish_gathers() {
  LaneMask waiting = 0;
  for (const Path& path : gathering_) waiting |= path.lanes;
  LaneMask complete = 0;
  for_each_lane(waiting, [&](unsigned lane) {
    LaneMask alike = 0;
    for_each_lane(waiting, [&](unsigned other) {
      if (members_[other] == members_[lane]) alike |= 1U << other;
    });
    if ((members(lane) & ~alike) == 0) complete |= 1U << lane;
  });

  for (Path& path : gathering_) {
    const LaneMask lanes = path.lanes & complete;
    if (lanes == 0) continue;
    const Instruction& instruction = launch_.program.code[path.next];
    instruction.action(instruction, *this, lanes);
    schedule({path.next + 1, lanes});
    path.lanes &= ~lanes;
  }
  std::erase_if(gathering_, [](const Path& path) { return path.lanes == 0; });
}

std::string Warp::place(unsigned lane, std::uint32_t next) const {
  const Index3 thread = thread_index(lane);
  return format("thread ({}, {}, {}), PTX line {}", thread[0], thread[1], thread[2],
                launch_.program.code[next - 1].line);
}

void Warp::out_of_bounds(ptx::Space space, Address address, std::size_t bytes, std::size_t size) {
  throw Failure(CUDA_ERROR_ILLEGAL_ADDRESS,
                format("an access to {} bytes at offset {} of {} memory, which has {}", bytes,
                       address, to_string(space), size));
}

void Warp::misaligned(Address address, std::size_t bytes) {
  throw Failure(
      CUDA_ERROR_MISALIGNED_ADDRESS,
      format("an access to {} bytes at {:#x} is not aligned to its size", bytes, address));
}

}  // namespace ptxrt::emulator
