// The kernels and variables that a program has registered, by their addresses on the host.
#pragma once

#include "libcudart/bodies.hpp"

namespace ptxrt::cudart {

/// The kernel of a host function. Any other address is taken for a handle of the driver.
CUkernel kernel_of(const void* host_function);

/// As kernel_of(), in the form that launches take.
inline CUfunction function_of(const void* host_function) {
  return std::bit_cast<CUfunction>(kernel_of(host_function));
}

/// The reverse, for a function of the current context. One that is not registered stays as it is.
void* host_function_of(CUfunction function);

struct DeviceVariable {
  CUdeviceptr address;
  std::size_t bytes;
};

/// Throws cudaErrorInvalidSymbol for an address that is not registered.
DeviceVariable variable_of(const void* symbol);

/// After a reset: points the host's `__managed__` variables at new memory.
void bind_managed_variables_again();

}  // namespace ptxrt::cudart
