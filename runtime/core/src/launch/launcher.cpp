#include "ptxrt/launcher.hpp"

namespace ptxrt {

BoundFunction::BoundFunction(Module module, std::string_view symbol)
    : module_(std::move(module)), symbol_(symbol) {
  try {
    function_ = module_.function(symbol_);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unsupported) throw;
  }
}

}  // namespace ptxrt
