#include "sanitizer/stream_check.hpp"

#include <functional>
#include <string_view>

#include "api/handles.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace {

std::size_t hash_of(const Segment& memory) {
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(memory.host), memory.size});
}

}  // namespace

/// A stream takes over the number of a removed one that the host has waited for. That keeps the
/// clocks as short as the most streams that were ever at work.
void StreamCheck::add(CUstream stream, bool blocking, std::string name) {
  std::size_t number = streams_.size();
  if (!removed_.empty() && host_[removed_.front()] >= streams_[removed_.front()].operations) {
    number = removed_.front();
    removed_.pop_front();
  } else {
    streams_.emplace_back();
  }
  streams_[number] = {blocking, std::move(name), false, streams_[number].operations};
  numbers_[stream] = number;
}

void StreamCheck::add_stream(CUstream stream, bool blocking) {
  add(stream, blocking, support::format("stream {}", ++streams_added_));
}

CUstream StreamCheck::add_graph_branch(std::size_t number) {
  auto* const stream = new_handle<CUstream>();
  add(stream, false, support::format("branch {} of a graph", number));
  return stream;
}

void StreamCheck::remove_stream(CUstream stream) {
  if (const auto removed = numbers_.extract(stream)) removed_.push_back(removed.mapped());
}

/// The per-thread streams count as the legacy stream, which orders more than they do.
std::size_t StreamCheck::number_of(CUstream stream) const {
  const auto found = numbers_.find(stream);
  return found != numbers_.end() ? found->second : 0;
}

VectorClock StreamCheck::state_of(CUstream stream) {
  const std::size_t number = number_of(stream);
  StreamState& own = streams_[number];
  own.clock.merge(host_);
  if (own.blocking) own.clock.merge(streams_.front().clock);
  for (const StreamState& other : streams_) {
    if (number == 0 && other.blocking) own.clock.merge(other.clock);
  }
  return own.clock;
}

void StreamCheck::begin(CUstream stream) {
  current_ = number_of(stream);
  StreamState& own = streams_[current_];
  own.clock = state_of(stream);
  may_overlap_ = std::exchange(own.last_is_kernel, false) && host_[current_] < own.operations;
  overlaps_ = false;
  own.clock.advance(current_, ++own.operations);
}

void StreamCheck::overlap_previous_kernel() { overlaps_ = may_overlap_; }

void StreamCheck::stream_waits(CUstream stream, const VectorClock& state) {
  streams_[number_of(stream)].clock.merge(state);
}

void StreamCheck::host_waits(const VectorClock& state) {
  host_.merge(state);
  guard_.release(host_);
  std::erase_if(watched_, [&](const auto& entry) {
    const Watched& watched = entry.second;
    if (watched.use.time > host_[watched.use.stream]) return false;
    check_watched(watched);
    return true;
  });
}

void StreamCheck::host_waits_for_all() {
  VectorClock all;
  for (const StreamState& stream : streams_) all.merge(stream.clock);
  host_waits(all);
  ranges_.clear();
}

StreamCheck::Use StreamCheck::use_now(bool writes, bool strong, const std::string& what) {
  if (!latest_what_ || *latest_what_ != what)
    latest_what_ = std::make_shared<const std::string>(what);
  return {current_, streams_[current_].operations, writes, strong, latest_what_};
}

std::string StreamCheck::describe(const Use& use) const {
  return *use.what + " on " + streams_[use.stream].name;
}

void StreamCheck::watch_source(const Segment& pinned, const std::string& what) {
  const Watched watched{pinned, hash_of(pinned), use_now(false, false, what)};
  const auto [entry, is_new] = watched_.try_emplace({pinned.base, pinned.size, current_}, watched);
  if (!is_new) check_watched(std::exchange(entry->second, watched));
  longest_watched_ = std::max(longest_watched_, pinned.size);
}

bool StreamCheck::guard_result(const GlobalMemory& memory, const RangeAccess& written,
                               const std::string& what) {
  const AllocationInfo* holder = memory.holder_of(written.begin, written.end - written.begin);
  if (holder == nullptr || !(holder->is_pinned() || holder->is_managed())) return false;
  const bool owns_last_page = holder->kind != AllocationKind::registered &&
                              written.end == holder->segment.base + holder->segment.size;
  const StreamState& stream = streams_[current_];
  guard_.add({written.begin,
              owns_last_page ? align_up(written.end, GlobalMemory::page_bytes()) : written.end,
              current_, stream.operations, what + " on " + stream.name});
  return true;
}

std::vector<StreamCheck::Hazard> StreamCheck::take_hazards() {
  if (const auto message = guard_.take_finding()) hazards_.push_back({*message, *message});
  return std::exchange(hazards_, {});
}

void StreamCheck::check_watched(const Watched& watched) {
  if (hash_of(watched.memory) == watched.hash) return;
  hazards_.push_back(
      {"host" + *watched.use.what,
       support::format("a missing wait: the host changed the {} bytes of pinned memory at {:#x} "
                       "before it had waited for {}, which reads them",
                       watched.memory.size, watched.memory.base, describe(watched.use))});
}

void StreamCheck::split_at(Address address) {
  const auto after = ranges_.lower_bound(address);
  if (after == ranges_.begin()) return;
  Range& before = std::prev(after)->second;
  if (before.end <= address) return;
  ranges_.emplace_hint(after, address, before);
  before.end = address;
}

void StreamCheck::record(const RangeAccess& access, const std::string& what) {
  // Once the device has written watched memory, a change no longer tells of the host.
  if (access.writes) {
    auto next =
        watched_.lower_bound({access.begin - std::min(access.begin, longest_watched_), 0, 0});
    while (next != watched_.end() && next->second.memory.base < access.end) {
      const Segment& memory = next->second.memory;
      next = access.begin < memory.base + memory.size ? watched_.erase(next) : std::next(next);
    }
  }
  const Use use = use_now(access.writes, access.strong, what);
  split_at(access.begin);
  split_at(access.end);
  auto next = ranges_.lower_bound(access.begin);
  for (Address at = access.begin; at < access.end; at = next++->second.end) {
    if (next == ranges_.end() || next->first != at) {
      const Address end = next == ranges_.end() ? access.end : std::min(next->first, access.end);
      next = ranges_.emplace_hint(next, at, Range{end, {}});
    }
    add_use(next->second, at, use);
  }
}

void StreamCheck::add_use(Range& range, Address begin, const Use& use) {
  const auto verb = [](const Use& of) { return of.writes ? "writes" : "reads"; };
  for (const Use& earlier : range.uses) {
    const bool overlapped =
        overlaps_ && earlier.stream == use.stream && earlier.time + 1 == use.time;
    const bool is_ordered = earlier.time <= streams_[current_].clock[earlier.stream] && !overlapped;
    if (is_ordered || !(earlier.writes || use.writes) || (earlier.strong && use.strong)) continue;
    const std::string place = *use.what + *earlier.what;
    if (std::ranges::count(hazards_, place, &Hazard::place) != 0) continue;
    hazards_.push_back(
        {place, support::format("a missing wait: {} {} the memory at {:#x}, but {} {}, which {} it",
                                describe(use), verb(use), begin,
                                overlapped ? "has no griddepcontrol.wait for" : "does not wait for",
                                describe(earlier), verb(earlier))});
  }
  std::erase_if(range.uses, [&](const Use& earlier) {
    return (use.writes && !use.strong) ||
           (earlier.stream == use.stream && earlier.writes == use.writes &&
            earlier.strong == use.strong);
  });
  range.uses.push_back(use);
}

}  // namespace ptxrt::emulator
