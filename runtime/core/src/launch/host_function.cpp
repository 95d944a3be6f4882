// Stream::enqueue().
#include "launch/submission.hpp"

namespace ptxrt {
namespace {

using Call = detail::HostFunctions::Call;

/// What a graph holds to keep a host function. When the graph goes, a launch of it may still be
/// queued, so the call is over only once the context is idle.
detail::Region lease_of(const std::shared_ptr<detail::ContextState>& context,
                        const std::shared_ptr<Call>& call) {
  const auto end_lease = [context, weak = std::weak_ptr(call)](detail::ContextState* state) {
    const auto end_call = [state, weak] {
      state->wait_for_idle();
      if (const auto kept = weak.lock()) kept->is_over = true;
    };
    state->defer(end_call, {});
  };
  return {{context.get(), end_lease}, 0, 0};
}

}  // namespace

void Stream::enqueue(std::function<void()> function) const {
  detail::ContextState& owner = context();
  if (!function) throw Error(ErrorKind::usage, "the host function is empty");
  const detail::Submission work(owner, *this, {detail::Work::copy, "host function"});
  if (work.is_captured() && !work.is_in_own_graph()) {
    throw Error(ErrorKind::usage,
                "a host function can be captured only by Context::capture(), whose graph keeps it");
  }
  const auto call =
      std::make_shared<Call>(std::move(function), owner.host_functions(), work.is_captured());
  owner.host_functions().keep(call);
  try {
    owner.call(&driver::Table::launch_host_function, work.stream(), &Call::run, call.get());
  } catch (...) {
    call->is_over = true;
    owner.host_functions().sweep();
    throw;
  }
  if (work.is_captured()) work.retain(lease_of(state_, call));
}

}  // namespace ptxrt
