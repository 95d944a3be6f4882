#include "warp.hpp"

#include <algorithm>
#include <utility>

#include "cluster.hpp"
#include "failure.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace {

using support::format;

constexpr std::uint64_t slice_instructions = 4096;
constexpr unsigned slice_polls = 32;

}  // namespace

std::string barrier_name(unsigned barrier) {
  if (barrier < named_barrier_count) return format("barrier {}", barrier);
  return barrier < block_barrier_count ? "wgmma.commit_group" : "the cluster's barrier";
}

std::string barrier_mismatch_message(unsigned own, unsigned others) {
  return format("waits at {} while other threads wait at {}, so neither can complete",
                barrier_name(own), barrier_name(others));
}

Warp::Warp(Block& block, unsigned first_thread)
    : launch_(block.cluster().launch()),
      block_(block),
      sanitizer_(block.cluster().sanitizer()),
      first_thread_(first_thread),
      memory_(launch_, block.cluster().shared_memories(), block.rank()) {}

void Warp::start() {
  const Routine& kernel = *launch_.kernel.routine;
  shadow_.reset();
  clock_ = 0;
  ready_ = {};
  live_ = all_lanes >> (warp_size - std::min(warp_size, launch_.threads() - first_thread_));
  for_each_lane(live_, [&](unsigned lane) {
    returns_[lane].clear();
    bulk_stores_[lane].reset();
    memory_.stack(lane).resize(0, sanitizer_ != nullptr);
    memory_.stack(lane).resize(kernel.frame_bytes, sanitizer_ != nullptr);
  });
  enter(kernel, 0, live_);
}

void Warp::schedule(const WarpPath& path) {
  ready_.add(path);
  limit_ = ready_.limit();
}

std::uint64_t Warp::run(std::uint64_t most) {
  slice_end_ = std::min(most, slice_instructions);
  polls_left_ = slice_polls;
  polled_ = signalled_ = false;
  awaited_.reset();
  try {
    while (slice_used_ < slice_end_ && !ready_.empty()) {
      current_ = ready_.take();
      limit_ = ready_.limit();
      sanitizer_ != nullptr ? run_path<true>() : run_path<false>();
      if (current_.lanes != 0) ready_.add(current_);
      if (!syncing_.empty()) finish_syncs();
    }
  } catch (const Failure& failure) {
    throw Failure(failure.code(), describe_fault(fault_lane_, current_.pc - 1, failure.what()));
  }
  ready_.end_slice(polls_left_ == 0);
  progress_ = judge_slice();
  clock_ += slice_used_;
  return std::exchange(slice_used_, 0);
}

Progress Warp::judge_slice() {
  const GlobalUse use = memory_.take_global_use();
  if (signalled_ || use == GlobalUse::new_addresses || slice_used_ == slice_instructions)
    return Progress::worked;
  if (polled_ && use == GlobalUse::same_addresses) return Progress::polled;
  return awaited_ && !polled_ ? Progress::blocked : Progress::quiet;
}

void Warp::use_registers(std::uint32_t depth) {
  rows_ = registers_[depth].data();
  if (sanitizer_ != nullptr) shadow_.use(depth);
}

/// Runs the current path until it exits, waits, uses up the time slice, or overtakes another path.
template <bool Sanitized>
void Warp::run_path() {
  const Instruction* code = launch_.program().code.data();
  use_registers(current_.depth);
  do {
    const Instruction& instruction = code[current_.pc++];
    LaneMask lanes = current_.lanes;
    if (instruction.guard != no_slot) {
      const LaneMask set = lanes_set(rows_[instruction.guard]);
      lanes &= instruction.guard_negated ? ~set : set;
    }
    if (Sanitized && shadow_.is_active() && instruction.flow != 0)
      shadow_.follow(*this, instruction, current_.lanes, lanes);
    if (lanes != 0) instruction.handler(instruction, *this, lanes);
  } while (++slice_used_ < slice_end_ && current_.lanes != 0 && current_.rank() < limit_);
}

void Warp::branch(LaneMask lanes, std::uint32_t target) {
  if (lanes == current_.lanes) {
    current_.pc = target;
  } else {
    current_.lanes &= ~lanes;
    schedule({target, current_.depth, lanes});
  }
}

void Warp::exit(LaneMask lanes) {
  for_each_lane(lanes, [&](unsigned lane) {
    copies_[lane].complete_all(*this, lane);
    bulk_stores_[lane].complete_all(*this);
  });
  current_.lanes &= ~lanes;
  live_ &= ~lanes;
}

void Warp::wait_at_barrier(LaneMask lanes, const Arrival& arrival) {
  current_.lanes &= ~lanes;
  at_barrier_.push_back({{current_.pc, current_.depth, lanes}, arrival});
}

std::optional<Arrival> Warp::arrival() const {
  if (at_barrier_.empty()) return std::nullopt;
  Arrival whole = at_barrier_.front().arrival;
  whole.vote = {};
  LaneMask there = 0;
  for (const auto& [path, arrival] : at_barrier_) {
    if (arrival.barrier != whole.barrier) return std::nullopt;
    there |= path.lanes;
    whole.waits = whole.waits || arrival.waits;
    whole.vote.true_count += arrival.vote.true_count;
    whole.vote.thread_count += arrival.vote.thread_count;
  }
  return there == live_ ? std::optional(whole) : std::nullopt;
}

void Warp::pass_barrier(const BarrierVote& vote) {
  vote_ = vote;
  for (const Waiting& waiting : at_barrier_) ready_.add(waiting.path);
  at_barrier_.clear();
}

void Warp::sync_lanes(LaneMask lanes, const RegisterRow& values, const RegisterRow& members) {
  for_each_lane(lanes, [&](unsigned lane) {
    exchanged_[lane] = values[lane];
    collectives_[lane] = &launch_.program().code[current_.pc];
    members_[lane] = static_cast<LaneMask>(members[lane]);
    if (((members_[lane] >> lane) & 1U) != 0) return;
    set_fault_lane(lane);
    throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  format("the mask {:#x} leaves out the lane that uses it", members_[lane]));
  });
  current_.lanes &= ~lanes;
  const auto there = std::ranges::find(syncing_, current_.rank(), &WarpPath::rank);
  if (there == syncing_.end()) return syncing_.push_back({current_.pc, current_.depth, lanes});
  there->lanes |= lanes;
}

void Warp::converge(LaneMask lanes) {
  set_fault_lane(first_lane(lanes));
  if (live_ != all_lanes) {
    throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  format("the instruction needs all 32 lanes of the warp, but it has only {}",
                         std::popcount(live_)));
  }
  if (lanes == all_lanes) return;
  RegisterRow everyone;
  everyone.fill(all_lanes);
  sync_lanes(lanes, everyone, everyone);
}

void Warp::await_mbarrier(unsigned lane, const MemoryAccess& mbarrier) {
  awaited_ = {mbarrier, lane, current_.pc - 1};
  polls_left_ = 0;
  slice_end_ = 0;
}

/// The waiting lanes whose members have all arrived, with the same mask and the same collective.
LaneMask Warp::releasable_lanes() const {
  LaneMask waiting = 0;
  for (const WarpPath& path : syncing_) waiting |= path.lanes;
  LaneMask complete = 0;
  while (waiting != 0) {
    const unsigned lane = first_lane(waiting);
    LaneMask alike = 0;
    for_each_lane(waiting, [&](unsigned other) {
      if (members_[other] == members_[lane] &&
          collectives_[other]->handler == collectives_[lane]->handler &&
          collectives_[other]->mode == collectives_[lane]->mode)
        alike |= 1U << other;
    });
    if ((members(lane) & ~alike) == 0) complete |= alike;
    waiting &= ~alike;
  }
  return complete;
}

void Warp::finish_syncs() {
  synced_ = releasable_lanes();
  // PTX promises this order only for bar.warp.sync, but cooperative groups rely on shuffles for it.
  for (LaneMask left = sanitizer_ != nullptr ? synced_ : 0; left != 0;
       left &= ~members(first_lane(left)))
    sanitizer_->order().synchronise_lanes(*this, members(first_lane(left)));
  for (WarpPath& path : syncing_) {
    const LaneMask lanes = path.lanes & synced_;
    if (lanes == 0) continue;
    current_ = {path.pc + 1, path.depth, lanes};
    use_registers(path.depth);
    const Instruction& instruction = launch_.program().code[path.pc];
    instruction.handler(instruction, *this, lanes);
    ready_.add(current_);
    path.lanes &= ~lanes;
  }
  std::erase_if(syncing_, [](const WarpPath& path) { return path.lanes == 0; });
}

std::string Warp::describe_fault(unsigned lane, std::uint32_t instruction,
                                 const std::string& what) const {
  const Module& module = *launch_.kernel.module;
  std::string text =
      format("thread {}, {}: {}", to_string(index_in(launch_.block, first_thread_ + lane)),
             module.describe(instruction), what);
  constexpr std::size_t max_callers = 6;
  const auto& returns = returns_[lane];
  for (std::size_t i = 0; i < std::min(returns.size(), max_callers); ++i)
    text += "\ncalled from " + module.describe(returns[returns.size() - 1 - i].pc - 1);
  return text;
}

void Warp::require_converged() const {
  const auto fail = [&](const WarpPath& path, const std::string& reason) {
    return Failure(CUDA_ERROR_LAUNCH_FAILED,
                   describe_fault(first_lane(path.lanes), path.pc - 1, reason));
  };
  if (!syncing_.empty())
    throw fail(syncing_.front(), "waits for lanes of its warp that will never arrive");
  const unsigned first = at_barrier_.front().arrival.barrier;
  for (const auto& [path, arrival] : at_barrier_) {
    if (arrival.barrier != first)
      throw fail(path, barrier_mismatch_message(arrival.barrier, first));
  }
}

void Warp::fail_waiting(const std::string& reason) const {
  const WarpPath& path = at_barrier_.front().path;
  throw Failure(CUDA_ERROR_LAUNCH_FAILED,
                describe_fault(first_lane(path.lanes), path.pc - 1, reason));
}

void Warp::fail_at_mbarrier() const {
  const auto& [memory, lane, instruction] = awaited_.value();
  throw Failure(CUDA_ERROR_LAUNCH_FAILED,
                describe_fault(lane, instruction,
                               "waits for an mbarrier that nothing can complete: " +
                                   describe_mbarrier(memory)));
}

void Warp::fail_running(const std::string& reason) const {
  const WarpPath& path = ready_.first();
  throw Failure(CUDA_ERROR_LAUNCH_TIMEOUT, describe_fault(first_lane(path.lanes), path.pc, reason));
}

}  // namespace ptxrt::emulator
