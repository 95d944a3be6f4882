// A parameter becomes a macro, which can clash with a name in the source or in a header.
#pragma once

#include "ptxrt/module.hpp"
#include "ptxrt/variant.hpp"

namespace ptxrt::detail {

/// The error, whose first diagnostic names the clash if its line declares one of `macros`.
CompileError with_macro_clash_named(const CompileError& error, const Source& source,
                                    const Variant& macros);

/// A sentence for each parameter of the variant that the module's source defines anew.
std::vector<std::string> redefined_parameters(const Module& module, const Variant& variant);

}  // namespace ptxrt::detail
