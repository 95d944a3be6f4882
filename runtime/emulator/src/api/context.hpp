#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "api/api.hpp"
#include "api/graph.hpp"
#include "api/handles.hpp"
#include "global_memory.hpp"
#include "module.hpp"
#include "sanitizer/stream_check.hpp"
#include "texture.hpp"

namespace ptxrt::emulator {

struct Capture;

/// The greatest priority of a stream; the least is 0.
constexpr int greatest_stream_priority = -5;

/// A context on an emulated device. Work runs in the call that queues it, under the context's lock,
/// which is one of the orders that streams allow.
struct Context {
  Context(const DeviceConfig& config, CUdevice number)
      : device(config), ordinal(number), memory(config.sanitize) {
    if (config.sanitize) stream_check.emplace(config.keep_going);
  }

  /// Destroys everything that was made in the context, and clears its fault.
  void reset();

  /// Keeps the first fault.
  void set_fault(const Failure& failure);

  /// Runs `step` on the sanitizer's check of streams, if there is one. What it finds is a fault, or
  /// with `keep_going` a finding.
  void check_streams(const std::function<void(StreamCheck&)>& step);
  void report_hazards();

  /// Tells that check of an access by the current operation. Pageable host memory is left out.
  void note_access(const Segment& accessed, bool writes, const char* what);

  const DeviceConfig device;
  const CUdevice ordinal;
  CUcontext handle = new_handle<CUcontext>();

  support::Mutex mutex;
  int references = 0;
  unsigned flags = 0;
  std::uint64_t id = new_id();  ///< A reset changes it.
  std::uint64_t launches = 0;
  std::optional<Failure> fault;  ///< Sticky, as on a GPU: it fails every later call.
  GlobalMemory memory;
  std::optional<StreamCheck> stream_check;
  HandleTable<CUmodule, Module> modules{"module"};
  HandleTable<CUfunction, Kernel*> functions{"function"};
  HandleTable<CUarray, Array> arrays{"array"};
  HandleTable<CUmipmappedArray, std::vector<CUarray>> mipmaps{"mipmapped array"};  ///< The levels.
  HandleTable<CUgraph, Graph> graphs{"graph"};
  HandleTable<CUgraphExec, ExecutableGraph> executable_graphs{"executable graph"};
  std::vector<std::shared_ptr<Capture>> captures;  ///< Those that have not ended.
};

/// Both throw if there is no such context. Neither locks it. That of a device is its primary one.
Context& context_of(CUdevice device);
Context& context_of(CUcontext handle);

/// Adds a context that is not the device's primary one. It has one reference.
Context& create_context(CUdevice device);

/// If set, it is told of each fault as it happens.
inline void (*fault_listener)(const Failure& fault) = nullptr;

/// Whether this thread is running a host function, which may make no call on a context.
inline constinit thread_local bool in_host_function = false;

/// Calls that release something still work after a fault, so that the context can be used again.
enum class AfterFault { fails, works };

/// The calling thread's current context, locked for the length of one call.
class LockedContext {
 public:
  /// Throws if no context is current, if it has been released, or if a kernel has faulted in it.
  explicit LockedContext(AfterFault after_fault = AfterFault::fails);

  Context& operator*() const { return context_; }
  Context* operator->() const { return &context_; }

 private:
  Context& context_;
  std::lock_guard<support::Mutex> lock_;
  std::optional<HostGuard::Pause> pause_;
};

}  // namespace ptxrt::emulator
