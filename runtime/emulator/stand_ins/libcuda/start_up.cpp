// Initialisation, the one device, and the names of errors.
#include <algorithm>
#include <array>
#include <atomic>

#include "common/messages.hpp"
#include "driver/result.hpp"
#include "libcuda/bodies.hpp"
#include "ptxrt/error.hpp"
#include "sanitizer/findings.hpp"
#include "support/files.hpp"

namespace ptxrt::emulator {
namespace {

constinit std::atomic<bool> initialised = false;

struct ResultName {
  int code;
  const char* name;
};

constexpr auto result_names = std::to_array<ResultName>({
#include "driver_errors.inc"
});

DeviceConfig configure_stand_in() {
  try {
    return configure({.arch = Arch(support::environment("PTXRT_EMULATOR_ARCH").value_or("sm_90"))});
  } catch (const Error& error) {
    stand_in::refuse_program(error.what());
  }
}

}  // namespace

const DeviceConfig& stand_in_device() {
  return support::singleton([] {
    fault_listener = [](const Failure& fault) {
      tell_of_failed_kernel(support::format("a kernel faulted: {}", fault.what()));
    };
    return configure_stand_in();
  });
}

void tell_of_failed_kernel(const std::string& message) {
  stand_in_device().keep_going ? add_finding(message, message) : stand_in::tell_once(message);
}

void require_initialised() {
  if (!initialised) throw Failure(CUDA_ERROR_NOT_INITIALIZED, "cuInit has not been called");
}

void libcuda::init(unsigned flags) {
  api::init(flags);
  device_for(stand_in_device());
  initialised = true;
}

/// The version whose calls the stand-in knows of, and at least that of the newer runtime stand-in.
void libcuda::get_version(int* version) { deref(version) = std::max(CUDA_VERSION, 13000); }

void api::get_error_name(CUresult result, const char** name) {
  const auto* found = std::ranges::find(result_names, int{result}, &ResultName::code);
  deref(name) = found != result_names.end() ? found->name : nullptr;
  require_valid(*name != nullptr, "the result is not known");
}

/// A result that the stand-in never returns has only its name.
void libcuda::get_error_string(CUresult result, const char** text) {
  result == CUDA_SUCCESS || driver::meaning_of(result) != nullptr
      ? api::get_error_string(result, text)
      : api::get_error_name(result, text);
}

// With no profiler attached, these do nothing on a GPU either.
void api::profiler_start() { const LockedContext context; }
void api::profiler_stop() { const LockedContext context; }

void api::device_get(CUdevice* device, int ordinal) { deref(device) = context_of(ordinal).ordinal; }

void libcuda::device_attribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  api::device_attribute(value, attribute, device);
  if (attribute == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) *value = 1;
}

void api::device_capability(int* major, int* minor, CUdevice device) {
  device_attribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  device_attribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

/// A program may key a cache by the UUID, so each architecture has its own.
void api::device_uuid(CUuuid* uuid, CUdevice device) {
  deref(uuid) = {};
  copy_text("ptxrt " + to_string(context_of(device).device.arch), uuid->bytes, sizeof uuid->bytes);
}

void api::device_uuid_2(CUuuid* uuid, CUdevice device) { device_uuid(uuid, device); }

/// It agrees with the device's PCI attributes, which are all 0.
void api::device_bus_id(char* text, int capacity, CUdevice device) {
  context_of(device);
  require_valid(capacity > 0, "there is no room for the text");
  copy_text("0000:00:00.0", &deref(text), capacity);
}

}  // namespace ptxrt::emulator
