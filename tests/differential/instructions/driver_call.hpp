// For the probes that need what ptxrt's own API lacks.
#pragma once

#include "core/device_state.hpp"
#include "ptxrt/context.hpp"

namespace ptxrt::test {

/// Calls an entry point of the context's driver, and throws if that fails.
template <class... Parameters>
void call_driver(const Context& context, driver::Entry<Parameters...> driver::Table::*entry,
                 std::type_identity_t<Parameters>... arguments) {
  const driver::Table& table = *detail::Access::state(context.device())->driver;
  CUcontext popped = nullptr;
  table.push_current(static_cast<CUcontext>(context.native()));
  const CUresult result = (table.*entry)(arguments...);
  table.pop_current(&popped);
  if (result != CUDA_SUCCESS)
    throw std::runtime_error(std::string((table.*entry).symbol) + " gave " +
                             std::to_string(result));
}

}  // namespace ptxrt::test
