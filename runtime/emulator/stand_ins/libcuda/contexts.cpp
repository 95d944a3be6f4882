// Contexts that a program creates, and the settings of any context.
#include <cstring>
#include <map>

#include "address_translator.hpp"
#include "libcuda/bodies.hpp"

namespace ptxrt::emulator {
namespace {

/// Settings that the emulator only stores: its threads always have the largest stack, it prints at
/// once, and it has no caches.
struct Settings {
  std::map<CUlimit, std::size_t> limits{{CU_LIMIT_STACK_SIZE, 1024},
                                        {CU_LIMIT_PRINTF_FIFO_SIZE, std::size_t{1} << 20U},
                                        {CU_LIMIT_MAX_L2_FETCH_GRANULARITY, 64},
                                        {CU_LIMIT_PERSISTING_L2_CACHE_SIZE, 0}};
  CUfunc_cache cache_config = CU_FUNC_CACHE_PREFER_NONE;
};

/// The caller holds the context's lock.
Settings& settings_of(const Context& context) {
  struct Registry {
    support::Mutex mutex;
    std::map<CUcontext, std::pair<std::uint64_t, Settings>> settings;
  };
  Registry& registry = support::singleton([] { return Registry{}; });
  const std::lock_guard lock(registry.mutex);
  auto& [id, settings] = registry.settings[context.handle];
  if (std::exchange(id, context.id) != context.id) settings = {};
  return settings;
}

std::size_t& stored_limit(const Context& context, CUlimit limit) {
  require_valid(limit < CU_LIMIT_MAX, "there is no such limit");
  auto& limits = settings_of(context).limits;
  if (!limits.contains(limit)) throw Failure(CUDA_ERROR_UNSUPPORTED_LIMIT, "");
  return limits[limit];
}

void require_context_flags(unsigned flags) {
  const unsigned schedule = flags & CU_CTX_SCHED_MASK;
  require_valid(flags <= 0xFF && (schedule & (schedule - 1)) == 0, "there are no such flags");
}

}  // namespace

void with_context(CUcontext context, const std::function<void()>& work) {
  if (context == nullptr) return work();
  api::push_current(context);
  try {
    work();
  } catch (...) {
    api::pop_current(nullptr);
    throw;
  }
  api::pop_current(nullptr);
}

void with_any_context(CUdevice device, const std::function<void()>& work) {
  context_of(device);
  CUcontext context = nullptr;
  api::get_current(&context);
  if (context == nullptr) api::retain_primary(&context, device);
  with_context(context, work);
}

void api::reset_primary(CUdevice device) {
  if (in_host_function) throw Failure(CUDA_ERROR_NOT_PERMITTED, "");
  Context& context = context_of(device);
  const std::lock_guard lock(context.mutex);
  context.reset();
  context.flags = 0;
}

void api::set_primary_flags(CUdevice device, unsigned flags) {
  require_context_flags(flags);
  Context& context = context_of(device);
  const std::lock_guard lock(context.mutex);
  context.flags = flags;
}

void api::context_create(CUcontext* handle, unsigned flags, CUdevice device) {
  CUcontext& created = deref(handle);
  require_context_flags(flags);
  Context& context = create_context(device);
  context.flags = flags;
  push_current(context.handle);
  created = context.handle;
}

void api::context_create_3(CUcontext* handle, CUexecAffinityParam* /*affinities*/, int count,
                           unsigned flags, CUdevice device) {
  if (count != 0) throw Failure(CUDA_ERROR_NOT_SUPPORTED, "the emulator has no execution affinity");
  context_create(handle, flags, device);
}

void api::context_create_4(CUcontext* handle, CUctxCreateParams_st* parameters, unsigned flags,
                           CUdevice device) {
  struct {
    CUexecAffinityParam* affinities;
    int count;
  } start{};
  if (parameters != nullptr) std::memcpy(&start, parameters, sizeof start);
  context_create_3(handle, start.affinities, start.count, flags, device);
}

void api::context_destroy(CUcontext handle) {
  require_valid(handle != nullptr, "the context is null");
  Context& context = context_of(handle);
  if (&context == &context_of(context.ordinal))
    throw Failure(CUDA_ERROR_INVALID_CONTEXT, "a primary context is released, not destroyed");
  with_context(handle, [] {
    const LockedContext locked(AfterFault::works);
    locked->references = 0;
    locked->reset();
  });
  CUcontext current = nullptr;
  get_current(&current);
  if (current == handle) pop_current(nullptr);
}

void api::context_detach(CUcontext handle) { context_destroy(handle); }

/// It replaces the top of the thread's stack.
void api::set_current(CUcontext handle) {
  if (handle != nullptr) context_of(handle);
  CUcontext current = nullptr;
  get_current(&current);
  if (current != nullptr) pop_current(nullptr);
  if (handle != nullptr) push_current(handle);
}

void api::context_device(CUdevice* device, CUcontext handle) {
  with_context(handle, [&] { current_device(device); });
}

void api::context_synchronize(CUcontext handle) { with_context(handle, synchronize); }

void api::context_flags(unsigned* flags) { deref(flags) = LockedContext()->flags; }

void api::context_id(CUcontext handle, unsigned long long* id) {
  with_context(handle, [&] { deref(id) = LockedContext(AfterFault::works)->id; });
}

/// Every context since CUDA 3.2 reports that version.
void api::context_api_version(CUcontext handle, unsigned* version) {
  with_context(handle, [&] {
    const LockedContext context;
    deref(version) = 3020;
  });
}

void api::get_limit(std::size_t* value, CUlimit limit) {
  const LockedContext context;
  deref(value) = limit == CU_LIMIT_MALLOC_HEAP_SIZE ? context->memory.heap_bytes()
                                                    : stored_limit(*context, limit);
}

void api::set_limit(CUlimit limit, std::size_t value) {
  const LockedContext context;
  if (limit == CU_LIMIT_MALLOC_HEAP_SIZE) return context->memory.set_heap_bytes(value);
  require_valid(limit != CU_LIMIT_STACK_SIZE || value <= Stack::max_bytes,
                "the stack is too large");
  stored_limit(*context, limit) = value;
}

void api::get_cache_config(CUfunc_cache* config) {
  deref(config) = settings_of(*LockedContext()).cache_config;
}

void api::set_cache_config(CUfunc_cache config) {
  require_valid(config <= CU_FUNC_CACHE_PREFER_EQUAL, "there is no such cache configuration");
  settings_of(*LockedContext()).cache_config = config;
}

/// It does nothing on a GPU either, since sm_50.
void api::set_bank_size(CUsharedconfig config) {
  const LockedContext context;
  require_valid(config <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE, "there is no such bank size");
}

/// The emulator has no L2 cache, so no line persists.
void api::reset_persisting_l2() { const LockedContext context; }

void api::priority_range(int* least, int* greatest) {
  const LockedContext context;
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = greatest_stream_priority;
}

}  // namespace ptxrt::emulator
