#include "sanitizer/shadow_page.hpp"

#include <cstring>

namespace ptxrt::emulator {
namespace {

template <class Cell>
void repeat_each(std::vector<Cell>& cells, std::size_t times) {
  std::vector<Cell> repeated;
  repeated.reserve(cells.size() * times);
  for (const Cell& cell : cells) repeated.insert(repeated.end(), times, cell);
  cells = std::move(repeated);
}

/// Compares one access with the earlier ones of a cell. This runs for every access of a kernel.
class CellCheck {
 public:
  CellCheck(Ordering& order, const CheckedAccess& access) : order_(order), access_(access) {}

  [[nodiscard]] const std::optional<Epoch>& race() const { return race_; }

  [[gnu::always_inline]] void require_ordered(const Epoch& earlier) {
    if (!(earlier.strong && access_.recorded.strong) && !is_ordered(earlier)) race_ = earlier;
  }

  [[gnu::always_inline]] void require_ordered(const std::array<Epoch, 2>& earlier) {
    require_ordered(earlier[1]);
    require_ordered(earlier[0]);
  }

  [[gnu::always_inline]] void remember(std::array<Epoch, 2>& epochs) {
    auto& [latest, other] = epochs;
    if (const unsigned far = distance(latest); far != 0 && far > distance(other)) other = latest;
    latest = access_.recorded;
  }

 private:
  [[gnu::always_inline]] bool is_ordered(const Epoch& earlier) {
    return (access_.is_shared && earlier.cluster != access_.issued.cluster) ||
           order_.precedes(earlier, access_.issued);
  }

  /// 0 if the new access stands for `earlier` too.
  [[gnu::always_inline]] unsigned distance(const Epoch& earlier) {
    const Epoch& own = access_.recorded;
    if (earlier.time == 0) return 0;
    if (earlier.cluster != own.cluster) return access_.is_shared ? 0 : ~0U;
    const unsigned agents = earlier.agent ^ own.agent;
    if ((agents == 0 && !order_.is_warp(own.agent)) || is_ordered(earlier)) return 0;
    return agents * warp_size + (earlier.thread ^ own.thread) % warp_size;
  }

  Ordering& order_;
  const CheckedAccess& access_;
  std::optional<Epoch> race_;
};

}  // namespace

/// Makes the cells for this kind of access, and splits them all if they are wider than it.
void ShadowPage::make_cells(const Epoch& access, unsigned shift) {
  if (shift < shift_) {
    const std::size_t parts = std::size_t{1} << (shift_ - shift);
    repeat_each(plain_writes_, parts);
    repeat_each(strong_writes_, parts);
    repeat_each(reads_, parts);
    shift_ = shift;
  }
  if (access.writes && !access.strong) return plain_writes_.resize(bytes >> shift_);
  (access.writes ? strong_writes_ : reads_).resize(bytes >> shift_);
}

bool ShadowPage::record_read(Ordering& order, const Epoch& read, bool is_shared, std::size_t offset,
                             std::size_t size) {
  if (size != std::size_t{1} << shift_ || reads_.empty() || !strong_writes_.empty()) return false;
  const std::size_t cell = offset >> shift_;
  const CheckedAccess access{read, read, is_shared};
  CellCheck check(order, access);
  if (!plain_writes_.empty()) check.require_ordered(plain_writes_[cell]);
  if (check.race()) return false;
  check.remember(reads_[cell]);
  return true;
}

const Epoch* ShadowPage::unfenced_write(const Ordering& order, std::size_t offset,
                                        std::size_t size) const {
  const std::size_t end = std::min((offset + size) >> shift_, plain_writes_.size());
  for (std::size_t cell = offset >> shift_; cell < end; ++cell) {
    if (order.lacks_proxy_fence(plain_writes_[cell])) return &plain_writes_[cell];
  }
  return nullptr;
}

std::optional<Epoch> ShadowPage::record(Ordering& order, const CheckedAccess& access,
                                        std::size_t offset, std::size_t size,
                                        const std::byte* old_values, const std::byte* values) {
  const bool writes = access.recorded.writes;
  const bool strong = access.recorded.strong;
  make_cells(access.recorded, static_cast<unsigned>(std::countr_zero(offset | size)));

  CellCheck check(order, access);
  const std::size_t step = std::size_t{1} << shift_;
  for (std::size_t at = 0, cell = offset >> shift_; at < size; at += step, ++cell) {
    if (values == nullptr || std::memcmp(old_values + at, values + at, step) != 0) {
      if (!plain_writes_.empty()) check.require_ordered(plain_writes_[cell]);
      if (!strong_writes_.empty()) check.require_ordered(strong_writes_[cell]);
    }
    if (!writes) {
      check.remember(reads_[cell]);
      continue;
    }
    if (!reads_.empty()) check.require_ordered(reads_[cell]);
    if (strong) {
      check.remember(strong_writes_[cell]);
    } else {
      plain_writes_[cell] = access.recorded;
      if (!strong_writes_.empty()) strong_writes_[cell] = {};
    }
  }
  return check.race();
}

}  // namespace ptxrt::emulator
