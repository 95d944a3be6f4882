#include "ptxrt/launcher.hpp"

namespace ptxrt {

BoundFunction::BoundFunction(Module module, std::string_view symbol)
    : module_(std::move(module)), symbol_(symbol) {
  try {
    function_ = module_.function(symbol_);
  } catch (const Error& error) {
    // A kernel of a container may be missing on this GPU, or ambiguous. Only its own launch fails.
    const bool is_unusable =
        error.kind() == ErrorKind::not_found && is_container(module_.image().kind());
    if (error.kind() != ErrorKind::unsupported && !is_unusable) throw;
  }
}

}  // namespace ptxrt
