// Which of a context's allocations an address lies in. A graph uses this to keep the buffers that
// reach a kernel as plain addresses: raw pointers, members of structs, tensor maps.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "ptxrt/buffer.hpp"
#include "support/fork.hpp"

namespace ptxrt::detail {

class AddressMap {
 public:
  /// Notes a whole allocation, without keeping it alive, and returns it as a Region that does.
  Region add(std::shared_ptr<ContextState> owner, std::uint64_t address, std::size_t bytes);

  /// The live allocation that contains `address`.
  [[nodiscard]] std::optional<Region> find(std::uint64_t address) const;

 private:
  struct Allocation {
    std::weak_ptr<ContextState> owner;
    std::size_t bytes;
  };

  mutable support::Mutex mutex_;
  std::map<std::uint64_t, Allocation> by_address_;
  std::size_t prune_at_ = 0;  ///< The map's size at which freed allocations are next dropped.
};

}  // namespace ptxrt::detail
