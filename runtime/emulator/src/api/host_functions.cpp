// Host functions, which run at once like all other work.
#include "api/operations.hpp"

namespace ptxrt::emulator {

HostCall::HostCall(const CUDA_HOST_NODE_PARAMS& call) : parameters(call) {
  require_valid(call.fn != nullptr, "the function is null");
}

void HostCall::operator()(Context& context) const {
  // The function may use whatever its stream's earlier work has used.
  context.check_streams(&StreamCheck::host_waits_for_operation);
  in_host_function = true;
  parameters.fn(parameters.userData);
  in_host_function = false;
}

void api::launch_host_function(CUstream stream, CUhostFn function, void* data) {
  enqueue(*LockedContext(), stream, HostCall({function, data}));
}

}  // namespace ptxrt::emulator
