// Finds races: two accesses to a byte, one of them a write, with no happens-before order between
// them. It finds a race whichever access ran first.
#pragma once

#include <optional>

#include "sanitizer/ordering.hpp"

namespace ptxrt::emulator {

/// An access that is being checked.
struct CheckedAccess {
  Epoch issued;    ///< By the thread, whose clock says what comes before the access.
  Epoch recorded;  ///< The same, unless an asynchronous agent carries it out.
  bool is_shared;  ///< What other clusters did there was in the shared memory of earlier blocks.
};

/// The latest accesses to a page of memory. A cell covers 16 bytes, until a narrower access splits
/// the page's cells.
class ShadowPage {
 public:
  static constexpr std::size_t bytes = 1024;

  /// Records an access to a range of the page, and returns an earlier one that it races with. Two
  /// writes of the same value do not race, which is known if `old_values` and `values` are given.
  std::optional<Epoch> record(Ordering& order, const CheckedAccess& access, std::size_t offset,
                              std::size_t size, const std::byte* old_values,
                              const std::byte* values);

  /// A short cut for the commonest access, a thread's aligned read of one cell
  /// that is no race. For any other it does nothing, and returns false.
  bool record_read(Ordering& order, const Epoch& read, bool is_shared, std::size_t offset,
                   std::size_t size);

  /// A thread's write to a range of shared memory that no fence.proxy.async has followed.
  [[nodiscard]] const Epoch* unfenced_write(const Ordering& order, std::size_t offset,
                                            std::size_t size) const;

  /// Calls `visit(offset, size, epoch)` for each cell with its last write, or else its last read.
  template <class Visit>
  void for_each_access(Visit visit) const {
    for (std::size_t cell = 0; cell < bytes >> shift_; ++cell) {
      Epoch last = plain_writes_.empty() ? Epoch{} : plain_writes_[cell];
      if (last.time == 0 && !strong_writes_.empty()) last = strong_writes_[cell][0];
      if (last.time == 0 && !reads_.empty()) last = reads_[cell][0];
      if (last.time != 0) visit(cell << shift_, std::size_t{1} << shift_, last);
    }
  }

  [[nodiscard]] std::size_t host_bytes() const {
    return sizeof(Epoch) * (plain_writes_.size() + 2 * (strong_writes_.size() + reads_.size()));
  }

 private:
  /// The latest access to a cell, and one earlier access that is not ordered before it. Of several,
  /// the most distant thread's is kept, since a partial barrier is least likely to order it.
  using Epochs = std::array<Epoch, 2>;

  void make_cells(const Epoch& access, unsigned shift);

  unsigned shift_ = 4;  ///< The logarithm of a cell's size.

  // Each is empty until the page has such an access.
  std::vector<Epoch> plain_writes_;
  std::vector<Epochs> strong_writes_;  ///< Since the plain write.
  std::vector<Epochs> reads_;
};

}  // namespace ptxrt::emulator
