#pragma once

#include "base/options.hpp"

namespace ptxrt::python {

/// A family's definition from the keywords of KernelFamily().
FamilyDefinition take_family_definition(std::string kernel, const Code& code, Keywords& keywords);

}  // namespace ptxrt::python
