#include "mbarriers.hpp"

#include <cstring>

#include "failure.hpp"
#include "sanitizer/sanitizer.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace {

using support::format;

MbarrierState state_of(const Segment& mbarrier) {
  MbarrierState state{};
  std::memcpy(&state, mbarrier.host, sizeof state);
  return state;
}

}  // namespace

std::string describe_mbarrier(const Segment& mbarrier) {
  const MbarrierState state = state_of(mbarrier);
  const std::int64_t bytes = state.transaction_bytes();
  std::string text = format("its phase of parity {} lacks {} of {} arrivals", state.phase % 2U,
                            std::uint64_t{state.pending}, std::uint64_t{state.expected});
  if (bytes > 0) text += format(", and expects {} bytes more than were copied", bytes);
  if (bytes < 0) text += format(", and {} bytes more were copied than it expects", -bytes);
  return text;
}

void Transfer::add(const Segment& to, const Segment& from) {
  pieces_.push_back(to);
  size_ += to.size;
  bytes_.insert(bytes_.end(), from.host, from.host + from.size);
  if (to.written == nullptr) return;
  if (from.written == nullptr) return written_.resize(bytes_.size(), defined);
  written_.insert(written_.end(), from.written, from.written + from.size);
}

void Transfer::land() const {
  std::size_t at = 0;
  for (const Segment& piece : pieces_) {
    std::copy_n(bytes_.data() + at, piece.size, piece.host);
    if (piece.written != nullptr) std::copy_n(written_.data() + at, piece.size, piece.written);
    at += piece.size;
  }
}

/// Completes the phase if nothing is outstanding.
void Mbarriers::store(const Segment& mbarrier, MbarrierState state) {
  if (state.pending == 0 && state.transaction_bytes() == 0) {
    state.pending = state.expected;
    ++state.phase;
    Attached& attached = attached_[mbarrier.base];
    attached.completed = attached.released;
  }
  std::memcpy(mbarrier.host, &state, sizeof state);
}

void Mbarriers::init(const Segment& mbarrier, std::uint32_t count) {
  constexpr std::uint32_t most = MbarrierState::max_count;
  if (count == 0 || count > most)
    throw Failure(CUDA_ERROR_LAUNCH_FAILED,
                  format("an mbarrier must expect 1 to {} arrivals", most));
  invalidate(mbarrier);
  store(mbarrier, {count & most, count & most, 0, 0, 0});
}

void Mbarriers::invalidate(const Segment& mbarrier) {
  while (!attached_[mbarrier.base].in_flight.empty()) land_next(mbarrier);
  std::fill_n(mbarrier.host, mbarrier.size, std::byte{});
}

void Mbarriers::expect(const Segment& mbarrier, std::int64_t bytes) {
  MbarrierState state = state_of(mbarrier);
  const std::int64_t total = state.transaction_bytes() + bytes;
  if (std::abs(total) > MbarrierState::max_count) {
    throw Failure(CUDA_ERROR_LAUNCH_FAILED,
                  format("the mbarrier's transaction count of {} bytes is beyond its limit of {}",
                         total, MbarrierState::max_count));
  }
  state.transaction_size = static_cast<std::uint64_t>(std::abs(total)) & MbarrierState::max_count;
  state.transaction_is_negative = total < 0;
  store(mbarrier, state);
}

MbarrierState Mbarriers::arrive(Warp& warp, const Segment& mbarrier, std::uint32_t count,
                                bool drops) {
  // Only the copies hold up this phase, and on a GPU they may have landed by now.
  while (state_of(mbarrier).pending == 0 && !attached_[mbarrier.base].in_flight.empty())
    land_next(mbarrier);
  const MbarrierState before = state_of(mbarrier);
  if (count > before.pending) {
    throw Failure(CUDA_ERROR_LAUNCH_FAILED,
                  "more arrivals than the mbarrier expects: " + describe_mbarrier(mbarrier));
  }
  if (Sanitizer* sanitizer = warp.sanitizer())
    sanitizer->order().release(warp, attached_[mbarrier.base].released);
  MbarrierState state = before;
  state.pending = (state.pending - count) & MbarrierState::max_count;
  if (drops) state.expected = (state.expected - count) & MbarrierState::max_count;
  store(mbarrier, state);
  warp.note_signal();
  return before;
}

bool Mbarriers::test(Warp& warp, const Segment& mbarrier, unsigned parity) {
  const Attached& attached = attached_[mbarrier.base];
  while (state_of(mbarrier).phase % 2U == parity) {
    if (attached.in_flight.empty()) return false;
    land_next(mbarrier);
  }
  if (Sanitizer* sanitizer = warp.sanitizer()) sanitizer->order().acquire(warp, attached.completed);
  return true;
}

AsyncAgent Mbarriers::next_agent(Warp& warp, const Segment& mbarrier) {
  Attached& attached = attached_[mbarrier.base];
  if (!attached.agent) attached.agent = warp.sanitizer()->order().new_agent();
  // What the thread did before it started the copy also precedes those who wait for the copy.
  warp.sanitizer()->order().release(warp, attached.released);
  return {*attached.agent, static_cast<Time>(attached.landed + attached.in_flight.size() + 1)};
}

void Mbarriers::start(const Segment& mbarrier, Transfer transfer) {
  // More bytes than this overflow the transaction count, so only a loop that never waits has them.
  constexpr std::size_t max_in_flight = MbarrierState::max_count / 16;
  auto& in_flight = attached_[mbarrier.base].in_flight;
  in_flight.push_back(std::move(transfer));
  if (in_flight.size() > max_in_flight) land_next(mbarrier);
}

void Mbarriers::land_next(const Segment& mbarrier) {
  Attached& attached = attached_[mbarrier.base];
  const Transfer transfer = std::move(attached.in_flight.front());
  attached.in_flight.pop_front();
  transfer.land();
  ++attached.landed;
  if (attached.agent) attached.released.advance(*attached.agent, attached.landed);
  expect(mbarrier, -static_cast<std::int64_t>(transfer.size()));
}

}  // namespace ptxrt::emulator
