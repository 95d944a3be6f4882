// The option structs that several functions take as keywords.
#pragma once

#include "base/keywords.hpp"

namespace ptxrt::python {

using Code = std::variant<Source, Image>;

LoadOptions take_load_options(Keywords& keywords);
CompileOptions take_compile_options(Keywords& keywords);

/// The JIT options in a dict, and those in the dict that is the keyword `jit`.
LoadOptions load_options_in(const nb::dict& options);
LoadOptions take_jit(Keywords& keywords);

/// The compiler's options in the dict that is the keyword `compile`.
CompileOptions take_nested_compile(Keywords& outer);

}  // namespace ptxrt::python
