// The structs of DLPack 1.x that nanobind does not declare.
#pragma once

#include <nanobind/ndarray.h>

#include <cstdint>

namespace ptxrt::python::dlpack {

using Tensor = nanobind::dlpack::dltensor;

constexpr int cpu = nanobind::device::cpu::value;
constexpr int cuda = nanobind::device::cuda::value;
constexpr int cuda_host = nanobind::device::cuda_host::value;
constexpr int cuda_managed = nanobind::device::cuda_managed::value;

// Values of the `stream` argument of __dlpack__.
constexpr std::intptr_t no_ordering = -1;
constexpr std::intptr_t legacy_stream = 1;

/// DLManagedTensorVersioned, in a capsule named "dltensor_versioned".
struct VersionedTensor {
  static constexpr std::uint64_t read_only = 1;

  std::uint32_t major;
  std::uint32_t minor;
  void* manager;
  void (*deleter)(VersionedTensor* self);  ///< May be null.
  std::uint64_t flags;
  Tensor tensor;
};

/// DLPackExchangeAPI, in the capsule that is a type's __dlpack_c_exchange_api__. Its functions
/// return 0, or else set a Python exception; `allocate` calls `set_error` instead.
struct ExchangeApi {
  using SetError = void (*)(void* state, const char* kind, const char* message);

  std::uint32_t major;
  std::uint32_t minor;
  void* older_api;
  int (*allocate)(Tensor* prototype, VersionedTensor** made, void* state, SetError set_error);
  void* export_managed;
  void* import_managed;
  int (*view)(void* array, Tensor* tensor);  ///< May be null.
  int (*current_stream)(int device_type, std::int32_t device_id, void** stream);
};

}  // namespace ptxrt::python::dlpack
