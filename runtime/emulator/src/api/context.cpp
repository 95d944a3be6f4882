// Devices, their primary contexts, and each thread's stack of current contexts.
#include "api/context.hpp"

#include <algorithm>
#include <deque>

#include "driver/limits.hpp"
#include "sanitizer/findings.hpp"

namespace ptxrt::emulator {
namespace {

/// One context for each device, by ordinal. Neither is ever removed.
struct Registry {
  support::Mutex mutex;
  std::deque<Context> contexts;
};

Registry& registry() {
  return support::singleton([] { return Registry{}; });
}

/// It has no destructor, since a static object may call the driver after thread-locals are gone.
struct ContextStack {
  std::array<Context*, 16> contexts;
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

/// 0 for an attribute of something that the emulator does not have.
std::size_t attribute_of(const DeviceConfig& device, CUdevice_attribute wanted) {
  std::size_t value = 0;
  const auto offer = [&](CUdevice_attribute attribute, std::size_t its_value) {
    if (attribute == wanted) value = its_value;
  };
  offer(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device.arch.number / 10);
  offer(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device.arch.number % 10);
  offer(CU_DEVICE_ATTRIBUTE_WARP_SIZE, warp_size);
  offer(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device.sm_count);
  offer(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1);
  offer(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, device.arch.number >= 90 ? 1 : 0);
  offer(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 1);
  offer(CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 1);
  offer(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 1);
  offer(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, texture_alignment);
  driver::for_each_limit(device.limits, offer);
  return value;
}

}  // namespace

Context& context_of(CUdevice device) {
  auto& [mutex, contexts] = registry();
  const std::lock_guard lock(mutex);
  if (device < 0 || device >= std::ssize(contexts)) throw Failure(CUDA_ERROR_INVALID_DEVICE, "");
  return contexts[device];
}

Context& context_of(CUcontext handle) {
  auto& [mutex, contexts] = registry();
  const std::lock_guard lock(mutex);
  const auto found = std::ranges::find(contexts, handle, &Context::handle);
  if (found == contexts.end()) throw Failure(CUDA_ERROR_INVALID_CONTEXT, "");
  return *found;
}

CUdevice device_for(const DeviceConfig& config) {
  auto& [mutex, contexts] = registry();
  const std::lock_guard lock(mutex);
  const auto found = std::ranges::find(contexts, config, &Context::device);
  if (found != contexts.end()) return found->ordinal;
  return contexts.emplace_back(config, static_cast<CUdevice>(contexts.size())).ordinal;
}

void Context::check_streams(const std::function<void(StreamCheck&)>& step) {
  if (!stream_check) return;
  step(*stream_check);
  for (const auto& [place, message] : stream_check->take_hazards()) {
    if (device.keep_going) {
      add_finding(place, message);
    } else if (!fault) {
      fault = Failure(CUDA_ERROR_LAUNCH_FAILED, message);
    }
  }
}

void Context::note_access(const Segment& accessed, bool writes, const char* what) {
  if (!stream_check || accessed.size == 0) return;
  const auto host = std::bit_cast<Address>(accessed.host);
  const bool is_pinned = memory.is_pinned(host);
  const Address begin = is_pinned ? host : accessed.base;
  check_streams([&](StreamCheck& check) {
    // A copy to pageable memory returns only once it has ended.
    if (begin == 0) return writes ? check.host_waits_for_operation() : void();
    check.record({begin, begin + accessed.size, writes, false}, what);
    if (is_pinned && !writes) check.watch_source({begin, accessed.size, accessed.host}, what);
  });
}

LockedContext::LockedContext(AfterFault after_fault)
    : context_(context_for_call()), lock_(context_.mutex) {
  if (context_.references == 0) throw Failure(CUDA_ERROR_CONTEXT_IS_DESTROYED, "");
  if (context_.fault && after_fault == AfterFault::fails) throw Failure(*context_.fault);
}

void api::init(unsigned flags) { require_valid(flags == 0, "the flags must be 0"); }

void api::get_version(int* version) { deref(version) = CUDA_VERSION; }

void api::device_count(int* count) {
  auto& [mutex, contexts] = registry();
  const std::lock_guard lock(mutex);
  deref(count) = static_cast<int>(contexts.size());
}

void api::device_name(char* name, int capacity, CUdevice device) {
  context_of(device);
  require_valid(capacity > 0, "there is no room for the name");
  copy_text("emulator", &deref(name), capacity);
}

void api::device_memory(std::size_t* bytes, CUdevice device) {
  context_of(device);
  deref(bytes) = GlobalMemory::capacity();
}

void api::device_attribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  require_valid(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX, "there is no such attribute");
  deref(value) = static_cast<int>(attribute_of(context_of(device).device, attribute));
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
  if (--context.references != 0) return;
  context.fault.reset();
  if (context.stream_check) context.stream_check.emplace();
  context.memory.empty_heap();
}

void api::primary_state(CUdevice device, unsigned* flags, int* active) {
  Context& context = context_of(device);
  const std::lock_guard lock(context.mutex);
  deref(flags) = 0;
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
  context->check_streams(&StreamCheck::host_waits_for_all);
  if (context->fault) throw Failure(*context->fault);
}

}  // namespace ptxrt::emulator
