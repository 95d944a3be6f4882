// The bodies of the stand-in's entry points. Like the emulator's, they throw a Failure.
#pragma once

#include <functional>
#include <span>

#include "api/streams.hpp"
#include "common/exports.hpp"

namespace ptxrt::emulator {

namespace api {

#define PTXRT_ENTRY(member, name, suffix, version, ...) void member(__VA_ARGS__);
#include "libcuda/entry_points.inc"

}  // namespace api

/// What the stand-in exports: the bodies in `api`, except where it has one of its own.
namespace libcuda {

using namespace api;

void init(unsigned flags);
void get_version(int* version);
void get_error_string(CUresult result, const char** text);
void device_attribute(int* value, CUdevice_attribute attribute, CUdevice device);
void module_load(CUmodule* module, const void* image, unsigned option_count, CUjit_option* keys,
                 void** values);
void function_attribute(int* value, CUfunction_attribute attribute, CUfunction function);
void stream_wait(CUstream stream, CUevent event, unsigned flags);
void free(CUdeviceptr address);
void free_pinned(void* host);

}  // namespace libcuda

/// Throws CUDA_ERROR_NOT_INITIALIZED until cuInit has succeeded.
void require_initialised();

/// The one device's configuration.
const DeviceConfig& stand_in_device();

/// Tells of a kernel that has faulted or was refused, since a program may never check. With the
/// sanitizer, it is a finding.
void tell_of_failed_kernel(const std::string& message);

/// Runs `work` with a context current. A null one leaves the current context as it is.
void with_context(CUcontext context, const std::function<void()>& work);

/// Runs `work` in the current context, or in the device's primary one if none is current.
void with_any_context(CUdevice device, const std::function<void()>& work);

/// The stream that a program means by a handle, which may be null or CU_STREAM_PER_THREAD.
CUstream resolve(CUstream stream);

/// The current context's function for a handle, which may also be a library's CUkernel.
CUfunction resolve(CUfunction function);

/// An array argument. Throws CUDA_ERROR_INVALID_VALUE if it is null but not empty.
template <class T>
std::span<T> array_argument(T* first, std::size_t count) {
  require_valid(first != nullptr || count == 0, "an array argument is null");
  return {first, count};
}

}  // namespace ptxrt::emulator
