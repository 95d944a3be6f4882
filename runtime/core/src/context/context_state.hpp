#pragma once

#include <atomic>
#include <memory>
#include <string_view>

#include "context/address_map.hpp"
#include "context/captures.hpp"
#include "context/deferred_releases.hpp"
#include "context/fault_log.hpp"
#include "context/host_functions.hpp"
#include "core/device_state.hpp"
#include "driver/result.hpp"
#include "image/compatibility.hpp"
#include "ptxrt/stream.hpp"
#include "support/access.hpp"
#include "support/fork.hpp"

namespace ptxrt::detail {

class Recorder;

/// A retained or borrowed context, through which every driver call on it goes.
class ContextState : public std::enable_shared_from_this<ContextState> {
 public:
  /// The shared state of the device's primary context, which is created if nothing holds it now.
  static std::shared_ptr<ContextState> primary(DeviceState& device);

  /// The shared state of a context that the host made. For the primary context, that is primary().
  static std::shared_ptr<ContextState> borrow(const driver::Table& table, CUcontext handle);

  /// Retains the device's primary context, unless `borrowed` names another context.
  explicit ContextState(DeviceState& device, CUcontext borrowed = nullptr);
  ContextState(const ContextState&) = delete;
  ContextState(ContextState&&) = delete;
  ContextState& operator=(const ContextState&) = delete;
  ContextState& operator=(ContextState&&) = delete;
  ~ContextState();

  [[nodiscard]] const driver::Table& driver() const { return driver_; }
  [[nodiscard]] const driver::Capabilities& capabilities() const { return driver_.capabilities; }
  [[nodiscard]] CUcontext handle() const { return handle_; }
  [[nodiscard]] Device device() const { return Access::make<Device>(&device_); }
  [[nodiscard]] const DeviceProperties& properties() const { return device_.properties; }

  /// Calls an entry point, which must exist, with this context current, then restores the caller's
  /// context. On CUDA_ERROR_OUT_OF_MEMORY, it flushes the deferred releases and retries.
  template <class Entry, class... Arguments>
  CUresult try_call(Entry driver::Table::*entry, Arguments... arguments) const noexcept {
    const CUresult result = call_in_context(entry, arguments...);
    if (result != CUDA_ERROR_OUT_OF_MEMORY) return result;
    flush_releases();
    return call_in_context(entry, arguments...);
  }

  /// Calls an entry point that destroys a driver object, without invalidating any stream capture. A
  /// failure is logged.
  template <class Entry, class... Arguments>
  void release(Entry driver::Table::*entry, Arguments... arguments) const noexcept {
    const driver::RelaxedCapture relaxed(driver_);
    note_release(call_in_context(entry, arguments...), (driver_.*entry).symbol);
  }

  /// Defers a release whose driver call would wait for the whole context.
  template <class Action>
  void defer(const Action& release, Footprint footprint) const noexcept {
    // With no queued work to wait for, releasing at once lets the driver catch a use after free.
    if (!capabilities().runs_asynchronously) return release();
    try {
      if (deferred_.add(release, footprint)) flush_releases();
    } catch (const std::exception&) {
      release();
    }
  }

  /// Carries out the deferred releases, which waits for all work in the context if there are any.
  void flush_releases() const noexcept;

  /// Notes that another context's work may use this one's memory, so that releases wait for it too.
  void lend_memory_to(ContextState& borrower);

  [[nodiscard]] std::size_t deferred_device_bytes() const { return deferred_.device_bytes(); }

  /// Waits for the work on all streams. Unlike cuCtxSynchronize, it invalidates no stream capture.
  void wait_for_idle() const noexcept;

  /// As try_call(), for a launch on `stream`. An explicit stream tells the driver its context, so a
  /// thread with no current context skips the push and pop, which would be half of ptxrt's launch
  /// overhead. CUDA does not promise that this works, so after one refusal every launch pushes.
  template <class Entry, class... Arguments>
  CUresult try_launch(CUstream stream, Entry driver::Table::*entry,
                      Arguments... arguments) const noexcept {
    if (driver_.forked) return CUDA_ERROR_NOT_INITIALIZED;
    CUcontext current = nullptr;
    driver_.get_current(&current);
    if (current == handle_ || (current == nullptr && !driver::is_implicit(stream) &&
                               can_skip_context_push_.load(std::memory_order_relaxed))) {
      const CUresult result = (driver_.*entry)(arguments...);
      if (result == CUDA_ERROR_INVALID_CONTEXT || result == CUDA_ERROR_INVALID_HANDLE) {
        can_skip_context_push_.store(false, std::memory_order_relaxed);
      } else if (result != CUDA_ERROR_OUT_OF_MEMORY) {
        return result;
      }
    }
    return try_call(entry, arguments...);
  }

  /// As try_call(), but throws if the driver lacks the entry or the call fails.
  template <class Entry, class... Arguments>
  void call(Entry driver::Table::*entry, Arguments... arguments) const {
    const Entry& found = driver_.*entry;
    if (!found) throw_driver_too_old(properties().driver, found.symbol, found.since);
    check(try_call(entry, arguments...), found.symbol);
  }

  void check(CUresult result, std::string_view action) const {
    if (result != CUDA_SUCCESS) fail(result, action);
  }
  [[noreturn]] void fail(CUresult result, std::string_view action) const;

  /// Throws unless `other`, the context of the object named `what`, is this context or null.
  void require_own(const ContextState* other, std::string_view what) const {
    if (other != this && other != nullptr) refuse_foreign(*other, what);
  }

  /// The handle of a stream, which must be this context's. While a thread captures a graph, its
  /// default stream is the one being captured.
  [[nodiscard]] CUstream resolve(const Stream& stream) const {
    const ContextState* owner = Access::state(stream).get();
    require_own(owner, "the stream");
    CUstream handle = owner != nullptr ? stream.native() : default_stream_;
    if (handle != default_stream_ || !captures_.any()) return handle;
    CUstream captured = captures_.of_this_thread();
    return captured != nullptr ? captured : handle;
  }

  [[nodiscard]] CUstream default_stream() const { return default_stream_; }

  /// Throws if this thread is capturing a graph, during which it cannot wait for the device.
  void require_no_capture() const;

  [[nodiscard]] CaptureRegistry& captures() { return captures_; }
  [[nodiscard]] AddressMap& allocations() { return allocations_; }
  [[nodiscard]] HostFunctions& host_functions() const { return host_functions_; }
  [[nodiscard]] FaultLog& faults() const { return faults_; }

  /// Whether a capture or a profiler needs to see the work that is queued.
  [[nodiscard]] bool is_captured_or_profiled() const {
    return captures_.any() || profiled_.load(std::memory_order_relaxed);
  }

  [[nodiscard]] std::shared_ptr<Recorder> recorder();

  /// Starts profiling, or ends it when given null. Throws if it is started twice.
  void set_recorder(const std::shared_ptr<Recorder>& recorder);

 private:
  template <class Entry, class... Arguments>
  CUresult call_in_context(Entry driver::Table::*entry, Arguments... arguments) const noexcept {
    if (driver_.forked) return CUDA_ERROR_NOT_INITIALIZED;
    CUcontext current = nullptr;
    driver_.get_current(&current);
    if (current == handle_) return (driver_.*entry)(arguments...);

    if (const CUresult pushed = driver_.push_current(handle_); pushed != CUDA_SUCCESS)
      return pushed;
    const CUresult result = (driver_.*entry)(arguments...);
    driver_.pop_current(&current);
    return result;
  }

  /// Logs a failed release, since a destructor cannot throw.
  void note_release(CUresult result, const char* symbol) const noexcept;

  void wait_for_borrowers() const;
  void close() noexcept;
  bool note_fault(CUresult result) const;
  [[noreturn]] void refuse_foreign(const ContextState& other, std::string_view what) const;

  DeviceState& device_;
  const driver::Table& driver_;
  const bool retained_;
  CUcontext handle_;
  CUstream default_stream_ = nullptr;
  mutable std::atomic<bool> can_skip_context_push_ = true;
  std::atomic<bool> profiled_ = false;
  CaptureRegistry captures_;
  mutable FaultLog faults_;
  mutable DeferredReleases deferred_{properties().memory_bytes / 16};
  AddressMap allocations_;
  mutable HostFunctions host_functions_;
  mutable support::Mutex borrowers_mutex_;
  std::vector<std::weak_ptr<ContextState>> borrowers_;
  std::atomic<bool> borrows_memory_ = false;
  support::Mutex recorder_mutex_;
  std::weak_ptr<Recorder> recorder_;
};

}  // namespace ptxrt::detail
