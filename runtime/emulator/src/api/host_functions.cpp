// Host functions, which run at once like all other work.
#include "api/streams.hpp"

namespace ptxrt::emulator {

void api::launch_host_function(CUstream stream, CUhostFn function, void* data) {
  require_valid(function != nullptr, "the function is null");
  enqueue(*LockedContext(), stream, [=](Context& context) {
    // The function may use whatever its stream's earlier work has used.
    context.check_streams(&StreamCheck::host_waits_for_operation);
    in_host_function = true;
    function(data);
    in_host_function = false;
  });
}

}  // namespace ptxrt::emulator
