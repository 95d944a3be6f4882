// A handle is a serial number and never an address. So one that was destroyed, made up, or made for
// another type of object is refused instead of followed.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <unordered_map>

#include "failure.hpp"
#include "support/fork.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {

/// The next handle's value. Lower values are reserved, as for CU_STREAM_LEGACY.
inline constinit std::atomic<std::uintptr_t> next_handle = 0x1000;

inline std::uint64_t new_id() { return next_handle.fetch_add(1, std::memory_order_relaxed); }

template <class Handle>
Handle new_handle() {
  return std::bit_cast<Handle>(new_id());
}

/// The live objects of one type. Any thread may use the table; an object never moves.
template <class Handle, class Object>
class HandleTable {
 public:
  /// `noun` names the objects in the error log.
  explicit HandleTable(const char* noun) : noun_(noun) {}

  template <class... Arguments>
  Handle add(Arguments&&... arguments) {
    const std::lock_guard lock(mutex_);
    return objects_.try_emplace(new_handle<Handle>(), std::forward<Arguments>(arguments)...)
        .first->first;
  }

  /// Throws CUDA_ERROR_INVALID_HANDLE unless the handle is live.
  Object& at(Handle handle) {
    const std::lock_guard lock(mutex_);
    const auto found = objects_.find(handle);
    if (found == objects_.end()) refuse(handle);
    return found->second;
  }

  /// Throws as at() does.
  void remove(Handle handle) {
    const std::lock_guard lock(mutex_);
    if (objects_.erase(handle) == 0) refuse(handle);
  }

  /// The first object that meets `condition`; null if none does.
  template <class Condition>
  Object* find_if(Condition condition) {
    const std::lock_guard lock(mutex_);
    for (auto& [handle, object] : objects_) {
      if (condition(object)) return &object;
    }
    return nullptr;
  }

  template <class Condition>
  void remove_if(Condition condition) {
    const std::lock_guard lock(mutex_);
    std::erase_if(objects_, [&](const auto& entry) { return condition(entry.second); });
  }

  void clear() {
    remove_if([](const Object&) { return true; });
  }

 private:
  [[noreturn]] void refuse(Handle handle) const {
    throw Failure(CUDA_ERROR_INVALID_HANDLE,
                  support::format("{:#x} is no {} of this context, or it has been destroyed",
                                  std::bit_cast<std::uintptr_t>(handle), noun_));
  }

  const char* noun_;
  support::Mutex mutex_;
  std::unordered_map<Handle, Object> objects_;
};

}  // namespace ptxrt::emulator
