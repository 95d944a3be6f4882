// Contexts, and each thread's stack of current ones.
#include "api/context.hpp"

#include <algorithm>
#include <deque>

#include "api/streams.hpp"
#include "sanitizer/findings.hpp"

namespace ptxrt::emulator {
namespace {

/// No context is ever removed, since another thread's stack may still point to it.
struct Registry {
  support::Mutex mutex;
  std::deque<Context> primary;  ///< By ordinal.
  std::deque<Context> created;
  std::map<CUcontext, Context*> by_handle;

  Context& add(std::deque<Context>& contexts, const DeviceConfig& config, CUdevice ordinal) {
    Context& context = contexts.emplace_back(config, ordinal);
    by_handle[context.handle] = &context;
    return context;
  }
};

Registry& registry() {
  return support::singleton([] { return Registry{}; });
}

/// It has no destructor, since a static object may call the driver after thread-locals are gone.
struct ContextStack {
  std::array<Context*, 256> contexts;
  std::size_t depth;
};

constinit thread_local ContextStack context_stack{};

Context& current_context() {
  if (context_stack.depth == 0) throw Failure(CUDA_ERROR_INVALID_CONTEXT, "");
  return *context_stack.contexts.at(context_stack.depth - 1);
}

Context& context_for_call() {
  if (in_host_function)
    throw Failure(CUDA_ERROR_NOT_PERMITTED, "a host function may make no CUDA call");
  return current_context();
}

}  // namespace

Context& context_of(CUdevice device) {
  Registry& all = registry();
  const std::lock_guard lock(all.mutex);
  if (device < 0 || device >= std::ssize(all.primary)) throw Failure(CUDA_ERROR_INVALID_DEVICE, "");
  return all.primary[device];
}

Context& context_of(CUcontext handle) {
  Registry& all = registry();
  const std::lock_guard lock(all.mutex);
  const auto found = all.by_handle.find(handle);
  if (found == all.by_handle.end()) throw Failure(CUDA_ERROR_INVALID_CONTEXT, "");
  return *found->second;
}

Context& create_context(CUdevice device) {
  const DeviceConfig& config = context_of(device).device;
  Registry& all = registry();
  const std::lock_guard lock(all.mutex);
  Context& context = all.add(all.created, config, device);
  context.references = 1;
  return context;
}

CUdevice device_for(const DeviceConfig& config) {
  Registry& all = registry();
  const std::lock_guard lock(all.mutex);
  const auto found = std::ranges::find(all.primary, config, &Context::device);
  if (found != all.primary.end()) return found->ordinal;
  return all.add(all.primary, config, static_cast<CUdevice>(all.primary.size())).ordinal;
}

void Context::reset() {
  if (stream_check) stream_check.emplace(device.keep_going);
  destroy_streams_and_events(*this);
  captures.clear();
  executable_graphs.clear();
  graphs.clear();
  mipmaps.clear();
  arrays.clear();
  functions.clear();
  modules.clear();
  memory.clear();
  fault.reset();
  id = new_id();
}

void Context::set_fault(const Failure& failure) {
  if (fault) return;
  fault = failure;
  if (stream_check) stream_check->stop_guarding();
  if (fault_listener != nullptr) fault_listener(failure);
}

void Context::check_streams(const std::function<void(StreamCheck&)>& step) {
  if (!stream_check) return;
  step(*stream_check);
  report_hazards();
}

void Context::report_hazards() {
  for (const auto& [place, message] : stream_check->take_hazards()) {
    if (device.keep_going) {
      add_finding(place, message);
    } else {
      set_fault({CUDA_ERROR_LAUNCH_FAILED, message});
    }
  }
}

void Context::note_access(const Segment& accessed, bool writes, const char* what) {
  if (!stream_check || accessed.size == 0) return;
  const Address begin = accessed.base;
  const AllocationInfo* holder = memory.holder_of(begin);
  const bool is_pinned = holder != nullptr && holder->is_pinned();
  check_streams([&](StreamCheck& check) {
    // A copy to pageable memory returns only once it has ended.
    if (begin == 0) return writes ? check.host_waits_for_operation() : void();
    const RangeAccess access{begin, begin + accessed.size, writes, false};
    check.record(access, what);
    if (writes && !fault) check.guard_result(memory, access, what);
    if (is_pinned && !writes) check.watch_source(accessed, what);
  });
}

LockedContext::LockedContext(AfterFault after_fault)
    : context_(context_for_call()), lock_(context_.mutex) {
  if (context_.references == 0) throw Failure(CUDA_ERROR_CONTEXT_IS_DESTROYED, "");
  if (context_.stream_check) {
    pause_.emplace();
    context_.report_hazards();
  }
  if (context_.fault && after_fault == AfterFault::fails) throw Failure(*context_.fault);
}

void api::init(unsigned flags) { require_valid(flags == 0, "the flags must be 0"); }

void api::get_version(int* version) { deref(version) = CUDA_VERSION; }

void api::device_count(int* count) {
  Registry& all = registry();
  const std::lock_guard lock(all.mutex);
  deref(count) = static_cast<int>(all.primary.size());
}

void api::retain_primary(CUcontext* handle, CUdevice device) {
  Context& context = context_of(device);
  const std::lock_guard lock(context.mutex);
  deref(handle) = context.handle;
  ++context.references;
}

void api::release_primary(CUdevice device) {
  Context& context = context_of(device);
  const std::lock_guard lock(context.mutex);
  if (context.references == 0) throw Failure(CUDA_ERROR_INVALID_CONTEXT, "it is not retained");
  if (--context.references == 0) context.reset();
}

void api::primary_state(CUdevice device, unsigned* flags, int* active) {
  Context& context = context_of(device);
  const std::lock_guard lock(context.mutex);
  deref(flags) = context.flags;
  deref(active) = context.references != 0 ? 1 : 0;
}

void api::current_device(CUdevice* device) { deref(device) = current_context().ordinal; }

void api::get_current(CUcontext* handle) {
  deref(handle) = context_stack.depth == 0 ? nullptr : current_context().handle;
}

void api::push_current(CUcontext handle) {
  Context& context = context_of(handle);
  require_valid(context_stack.depth < context_stack.contexts.size(),
                "too many contexts are pushed");
  context_stack.contexts.at(context_stack.depth++) = &context;
}

void api::pop_current(CUcontext* handle) {
  const Context& popped = current_context();
  --context_stack.depth;
  if (handle != nullptr) *handle = popped.handle;
}

/// All work is done by the time it is queued, so waiting only reports a fault.
void api::synchronize() {
  const LockedContext context;
  refuse_if_capturing(*context);
  context->check_streams(&StreamCheck::host_waits_for_all);
  if (context->fault) throw Failure(*context->fault);
}

}  // namespace ptxrt::emulator
