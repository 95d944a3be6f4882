#include "sanitizer/sanitizer.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "cluster.hpp"
#include "failure.hpp"
#include "sanitizer/findings.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace {

using ptx::Space;
using support::format;

constexpr std::size_t pages_per_block = shared_tag_stride / ShadowPage::bytes;

template <class T>
void swap_elements(const Segment& memory, const std::byte* values, std::byte* old_values) {
  for (std::size_t at = 0; at < memory.size; at += sizeof(T)) {
    const std::atomic_ref element(*reinterpret_cast<T*>(memory.host + at));
    T value = element.load(std::memory_order_relaxed);
    std::memcpy(old_values + at, &value, sizeof value);
    std::memcpy(&value, values + at, sizeof value);
    element.store(value, std::memory_order_release);
  }
}

/// Stores to global memory, and keeps what it held. Other host threads load and store there without
/// the page's lock, so each element is accessed atomically.
void swap_global(const Segment& memory, const std::byte* values, std::byte* old_values) {
  const std::size_t alignment = std::bit_cast<std::uintptr_t>(memory.host) | memory.size;
  if (alignment % 8 == 0) return swap_elements<std::uint64_t>(memory, values, old_values);
  if (alignment % 4 == 0) return swap_elements<std::uint32_t>(memory, values, old_values);
  if (alignment % 2 == 0) return swap_elements<std::uint16_t>(memory, values, old_values);
  swap_elements<std::uint8_t>(memory, values, old_values);
}

}  // namespace

Sanitizer::Sanitizer(const Cluster& cluster)
    : cluster_(cluster),
      launch_(*cluster.launch().sanitizer),
      order_(cluster.launch(), launch_.releases()),
      shared_pages_(pages_per_block * volume(cluster.launch().cluster)) {}

void Sanitizer::start() { order_.start(static_cast<std::uint32_t>(cluster_.number())); }

ShadowPage& Sanitizer::shared_page(Address address) {
  return shared_pages_[address / shared_rank_stride * pages_per_block +
                       address % shared_tag_stride / ShadowPage::bytes];
}

LaunchSanitizer::GlobalPage* Sanitizer::global_page(Address address) {
  const Address number = address / ShadowPage::bytes;
  CachedPage& cached = global_pages_[(number ^ number >> 8U) % global_pages_.size()];
  if (cached.number != number) cached = {number, launch_.page(number)};
  return cached.page;
}

[[gnu::flatten]] void Sanitizer::read(Warp& warp, unsigned lane, const MemoryAccess& memory,
                                      bool strong) {
  Epoch epoch = order_.now(warp, lane);
  epoch.strong = strong;
  const bool is_aligned = (memory.base & (memory.size - 1)) == 0;
  const std::size_t offset = memory.base % ShadowPage::bytes;
  if (is_aligned && memory.space == Space::shared &&
      shared_page(memory.base).record_read(order_, epoch, true, offset, memory.size))
    return;
  if (auto* page =
          is_aligned && memory.space == Space::global ? global_page(memory.base) : nullptr) {
    const std::lock_guard lock(page->mutex);
    if (page->shadow.record_read(order_, epoch, false, offset, memory.size)) return;
  }
  check(warp, lane, memory, {epoch, epoch, memory.space == Space::shared}, nullptr);
}

void Sanitizer::write(Warp& warp, unsigned lane, const MemoryAccess& memory, bool strong,
                      const std::byte* values) {
  Epoch epoch = order_.now(warp, lane);
  epoch.writes = true;
  epoch.strong = strong;
  Epoch recorded = epoch;
  if (strong) recorded.time = order_.time_of_strong_write(warp);
  check(warp, lane, memory, {epoch, recorded, memory.space == Space::shared}, values);
  mark_written(memory, defined);
}

void Sanitizer::start_async(Warp& warp, unsigned lane, const MemoryAccess& memory, AccessKind kind,
                            AsyncAgent by) {
  const Epoch issued = order_.now(warp, lane);
  Epoch recorded = issued;
  recorded.agent = by.agent;
  recorded.time = by.time;
  recorded.writes = kind != AccessKind::read;
  recorded.strong = kind == AccessKind::atomic;
  check(warp, lane, memory, {issued, recorded, memory.space == Space::shared}, nullptr);
  if (kind == AccessKind::read && memory.space == Space::shared)
    require_proxy_fence(warp, lane, memory);
}

void Sanitizer::require_proxy_fence(Warp& warp, unsigned lane, const Segment& memory) {
  const Address end = memory.base + memory.size;
  for (Address at = memory.base; at < end; at = align_up(at + 1, ShadowPage::bytes)) {
    const Epoch* write = shared_page(at).unfenced_write(order_, at % ShadowPage::bytes, end - at);
    if (write == nullptr || !order_.precedes(*write, order_.now(warp, lane))) continue;
    report(warp, lane, write->instruction, [&] {
      const Launch& launch = cluster_.launch();
      return format(
          "no fence.proxy.async comes between this asynchronous read of shared memory and a write "
          "by thread {}, {}",
          to_string(index_in(launch.block, write->thread)),
          launch.kernel.module->describe(write->instruction));
    });
  }
}

[[gnu::noinline]] void Sanitizer::check(Warp& warp, unsigned lane, const MemoryAccess& memory,
                                        const CheckedAccess& access, const std::byte* values) {
  if (memory.space != Space::shared && memory.space != Space::global) return;
  for (std::size_t done = 0; done < memory.size;) {
    const Address address = memory.base + done;
    const std::size_t offset = address % ShadowPage::bytes;
    const Segment part =
        memory.part(address, std::min(memory.size - done, ShadowPage::bytes - offset));
    const std::byte* const new_values = values != nullptr ? values + done : nullptr;
    std::optional<Epoch> race;
    if (access.is_shared) {
      race = shared_page(address).record(order_, access, offset, part.size, part.host, new_values);
      if (values != nullptr) std::memcpy(part.host, new_values, part.size);
    } else {
      race = record_global(part, access, access.recorded.strong ? nullptr : new_values);
    }
    if (race) report(warp, lane, race->instruction, [&] { return describe_race(access, *race); });
    done += part.size;
  }
}

std::optional<Epoch> Sanitizer::record_global(const Segment& part, const CheckedAccess& access,
                                              const std::byte* values) {
  LaunchSanitizer::GlobalPage* const page = global_page(part.base);
  if (page == nullptr) return std::nullopt;
  auto& [mutex, shadow] = *page;
  const std::lock_guard lock(mutex);
  const std::size_t before = shadow.host_bytes();
  std::array<std::byte, ShadowPage::bytes> old_values;
  if (values != nullptr) swap_global(part, values, old_values.data());
  const auto race = shadow.record(order_, access, part.base % ShadowPage::bytes, part.size,
                                  old_values.data(), values);
  if (shadow.host_bytes() != before) launch_.note_growth(shadow.host_bytes() - before);
  return race;
}

std::string Sanitizer::describe_race(const CheckedAccess& access, const Epoch& earlier) const {
  const Launch& launch = cluster_.launch();
  const auto verb = [](const Epoch& of) { return of.writes ? "write" : "read"; };
  std::string who = "thread " + to_string(index_in(launch.block, earlier.thread));
  const bool same_block =
      earlier.cluster == access.issued.cluster && earlier.rank == access.issued.rank;
  if (!same_block)
    who += " of block " + to_string(block_index(launch, earlier.cluster, earlier.rank));
  const std::string where = launch.kernel.module->describe(earlier.instruction);
  const char* const space = access.is_shared ? "shared" : "global";
  if (!order_.is_warp(earlier.agent)) {
    return format(
        "a race in {} memory: this {} does not wait for the asynchronous {} that {} started, {}",
        space, verb(access.recorded), verb(earlier), who, where);
  }
  return format("a race in {} memory: no {} comes between this {} and a {} by {}, {}", space,
                earlier.cluster == access.issued.cluster ? "barrier" : "fence and flag",
                verb(access.recorded), verb(earlier), who, where);
}

Origin Sanitizer::find_origin(Warp& warp, unsigned lane, Space space, const Segment& memory) {
  Origin stored = never_written;
  for (std::uint8_t& flag : std::span(memory.written, memory.size)) {
    // Atomically, since other blocks may be writing it.
    const Origin origin = std::atomic_ref(flag).load(std::memory_order_relaxed);
    if (origin == defined) return defined;
    stored = std::max(stored, origin);
  }
  if (stored != never_written && space != Space::global) return stored;
  const Address where =
      space == Space::shared
          ? cluster_.shared_memories()[memory.base / shared_rank_stride].offset_of(memory.base)
          : memory.base;
  return add_source(warp, lane, {.space = space, .where = where, .bytes = memory.size});
}

Origin Sanitizer::absent_lane(Warp& warp, unsigned lane, unsigned from) {
  return add_source(warp, lane, {.where = from});
}

/// Once the origins are used up, the last one stands for the latest of all further instructions.
Origin Sanitizer::add_source(const Warp& warp, unsigned lane, Source::Value value) {
  const std::uint32_t instruction = warp.next_instruction() - 1;
  auto source = std::ranges::find(sources_, instruction, &Source::instruction);
  if (source == sources_.end()) {
    if (sources_.size() + first_origin <= UINT8_MAX) sources_.emplace_back();
    source = std::prev(sources_.end());
    *source = {instruction};
  }
  value.thread = warp.number() * warp_size + lane;
  source->lanes |= 1U << lane;
  source->values.at(lane) = value;
  return static_cast<Origin>(first_origin + (source - sources_.begin()));
}

void Sanitizer::report_use(Warp& warp, unsigned lane, Origin origin) {
  const Source& source = sources_.at(origin - first_origin);
  report(warp, lane, source.instruction, [&] {
    const auto& [thread, space, where, bytes] =
        source.values.at((source.lanes >> lane & 1U) != 0 ? lane : first_lane(source.lanes));
    std::string what = format("a shuffle from lane {}, which takes no part in it", where);
    if (space != Space::reg) {
      what = format("a read of {} uninitialised bytes at {}", bytes,
                    space == Space::shared ? format("offset {} of a shared variable", where)
                                           : format("{:#x} of {} memory", where, to_string(space)));
    }
    const Launch& launch = cluster_.launch();
    return format("uses an undefined value. It comes from thread {}, {}: {}",
                  to_string(index_in(launch.block, thread)),
                  launch.kernel.module->describe(source.instruction), what);
  });
}

void Sanitizer::report_new(Warp& warp, unsigned lane, std::uint32_t other,
                           const std::string& what) const {
  const Launch& launch = cluster_.launch();
  warp.set_fault_lane(lane);
  if (!launch.device.keep_going) throw Failure(CUDA_ERROR_LAUNCH_FAILED, what);
  const Module& module = *launch.kernel.module;
  const auto [first, second] = std::minmax({warp.next_instruction() - 1, other});
  add_finding(launch.kernel.routine->name + module.place_of(first) + module.place_of(second),
              format("{}, block {}, {}", launch.kernel.name(), to_string(warp.block().index()),
                     warp.describe_fault(lane, what)));
}

}  // namespace ptxrt::emulator
