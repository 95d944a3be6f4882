// The one device, its primary context, and the streams and events that take no flags.
#include "libcudart/bodies.hpp"
#include "libcudart/registry.hpp"

namespace ptxrt::cudart {
namespace {

constexpr CUdevice only_device = 0;

/// It is retained for as long as the process lives.
CUcontext primary_context() {
  static auto* const context = [] {
    CUcontext retained = nullptr;
    cu::init(0);
    cu::retain_primary(&retained, only_device);
    return retained;
  }();
  return context;
}

void require_device(int device) { require(device == only_device, cudaErrorInvalidDevice); }

}  // namespace

void ensure_context() {
  CUcontext current = nullptr;
  unchecked::get_current(&current);  // It fails before cuInit.
  if (current == nullptr) cu::set_current(primary_context());
}

/// The toolkit's version, or for the other major version its last or first release.
void body::runtime_version(int* version) {
  const int other = major_version() == 12 ? 12090 : 13000;
  deref(version) = CUDA_VERSION / 1000 == major_version() ? CUDA_VERSION : other;
}

void body::driver_entry_point_of(const char* symbol, void** function, unsigned version,
                                 unsigned long long flags, CUdriverProcAddressQueryResult* status) {
  if (flags == cudaEnableDefault && stand_in::default_stream != nullptr)
    flags = CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  cu::get_proc_address_2(symbol, function, static_cast<int>(version), flags, status);
}

void body::driver_entry_point(const char* symbol, void** function, unsigned long long flags,
                              CUdriverProcAddressQueryResult* status) {
  int version = 0;
  runtime_version(&version);
  driver_entry_point_of(symbol, function, version, flags, status);
}

void body::set_device(int device) {
  require_device(device);
  cu::set_current(primary_context());
}

void body::init_device(int device, unsigned device_flags, unsigned flags) {
  require_device(device);
  require(flags <= cudaInitDeviceFlagsAreValid);
  if (flags == cudaInitDeviceFlagsAreValid) set_device_flags(device_flags);
}

void body::choose_device(int* device, const void* wanted) {
  require(wanted != nullptr);
  deref(device) = only_device;
}

/// Pinned memory is always mapped.
void body::get_device_flags(unsigned* flags) {
  cu::context_flags(flags);
  *flags |= cudaDeviceMapHost;
}

void body::set_device_flags(unsigned flags) { cu::set_primary_flags(only_device, flags); }

/// No other device exists, and a device is not its own peer.
void body::enable_peer_access(int /*peer*/, unsigned /*flags*/) {
  throw Failure{cudaErrorInvalidDevice};
}

void body::reset_device() {
  cu::reset_primary(only_device);
  bind_managed_variables_again();
}

void body::stream_create(CUstream* stream) { cu::stream_create_plain(stream, CU_STREAM_DEFAULT); }

void body::event_create(CUevent* event) { cu::event_create(event, CU_EVENT_DEFAULT); }

}  // namespace ptxrt::cudart
