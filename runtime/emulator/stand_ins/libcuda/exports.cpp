// The symbols of libcuda.so.1, and cuGetProcAddress, both made from the list of entry points.
#include <array>
#include <string_view>

#include "common/messages.hpp"
#include "libcuda/bodies.hpp"

namespace ptxrt::emulator {
namespace {

/// A copy of a struct argument, which lives until the end of the call that it is passed to.
template <class Struct>
struct StructArgument {
  operator const Struct*() const { return copy ? &*copy : nullptr; }

  std::optional<Struct> copy{};
};

// resolved() turns the handles that only the stand-in knows into the emulator's.

template <class T>
T resolved(T value) {
  return value;
}

CUstream resolved(CUstream stream) { return resolve(stream); }
CUfunction resolved(CUfunction function) { return resolve(function); }

StructArgument<CUlaunchConfig> resolved(const CUlaunchConfig* config) {
  if (config == nullptr) return {};
  CUlaunchConfig copy = *config;
  copy.hStream = resolve(copy.hStream);
  return {copy};
}

StructArgument<CUDA_KERNEL_NODE_PARAMS> resolved(const CUDA_KERNEL_NODE_PARAMS* node) {
  if (node == nullptr) return {};
  CUDA_KERNEL_NODE_PARAMS copy = *node;
  copy.func = resolve(copy.func != nullptr ? copy.func : std::bit_cast<CUfunction>(copy.kern));
  return {copy};
}

bool works_before_init(std::string_view call) {
  return call == "cuInit" || call == "cuDriverGetVersion" || call.starts_with("cuGet");
}

/// Whether to explain a failure on stderr: one that a GPU would not have, or a launch that was
/// refused, which few programs check for.
bool needs_explaining(std::string_view call, CUresult result) {
  switch (result) {
    case CUDA_ERROR_NOT_SUPPORTED:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_INVALID_PTX:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
      return true;
    case CUDA_ERROR_INVALID_VALUE:
    case CUDA_ERROR_INVALID_CLUSTER_SIZE:
    case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE:
      return call.starts_with("cuLaunch");
    default:
      return false;
  }
}

CUresult explain_current_failure(std::string_view call) noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    if (needs_explaining(call, failure.code())) {
      const std::string message = support::format("{} failed: {}", call, failure.what());
      call.starts_with("cuLaunch") ? tell_of_failed_kernel(message) : stand_in::tell_once(message);
    }
  } catch (const std::exception& error) {
    stand_in::tell_once(support::format("{} failed: {}", call, error.what()));
  }
  return current_failure();
}

template <class... Parameters>
CUresult call_body(std::string_view call, void (*body)(Parameters...),
                   Parameters... arguments) noexcept {
  try {
    if (!works_before_init(call)) require_initialised();
    body(resolved(arguments)...);
    return CUDA_SUCCESS;
  } catch (...) {
    return explain_current_failure(call);
  }
}

}  // namespace

namespace exported {

#define PTXRT_ENTRY(member, name, suffix, version, ...)                                       \
  PTXRT_EXPORT(CUresult, member, #name #suffix,                                               \
               call_body(#name, libcuda::member __VA_OPT__(, ) PTXRT_ARGUMENTS(__VA_ARGS__)), \
               __VA_ARGS__)
#include "libcuda/entry_points.inc"

/// Tells ptxrt's own programs that this driver is the emulator.
PTXRT_VISIBLE void stand_in_marker() asm("ptxrt_stand_in_1");
void stand_in_marker() {}

}  // namespace exported

namespace {

/// One signature of an entry point, and the CUDA version that introduced it.
struct Release {
  std::string_view name;
  int version;
  void* function;
  void* per_thread_function;
};

/// The provided releases, and then all those in the toolkit's headers, as calls that are not.
std::span<const Release> releases() {
  static const auto all = std::to_array<Release>({
#define PTXRT_ENTRY(member, name, suffix, version, ...)       \
  {#name, version, reinterpret_cast<void*>(exported::member), \
   reinterpret_cast<void*>(exported::member##_per_thread)},
#include "libcuda/entry_points.inc"
#define PTXRT_RELEASE(name, version) \
  {#name, version, reinterpret_cast<void*>(+[] { return stand_in::not_provided(#name); }), nullptr},
#include "driver_releases.inc"
  });
  return all;
}

}  // namespace

/// It gives the newest signature that is no newer than `version`.
void api::get_proc_address_2(const char* symbol, void** function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* status) {
  const std::string_view name = &deref(symbol);
  deref(function) = nullptr;
  require_valid(flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, "there is no such flag");
  auto outcome = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  const Release* best = nullptr;
  for (const Release& release : releases()) {
    if (release.name != name) continue;
    outcome = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    if (release.version <= version && (best == nullptr || release.version > best->version))
      best = &release;
  }
  if (status != nullptr) *status = best != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : outcome;
  if (best == nullptr) return;
  const bool per_thread = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM &&
                          best->per_thread_function != nullptr;
  *function = per_thread ? best->per_thread_function : best->function;
}

void api::get_proc_address(const char* symbol, void** function, int version, cuuint64_t flags) {
  get_proc_address_2(symbol, function, version, flags, nullptr);
  if (*function == nullptr) throw Failure(CUDA_ERROR_NOT_FOUND, "");
}

}  // namespace ptxrt::emulator

int ptxrt::stand_in::not_provided(const char* call) { return tell_not_provided(call); }
