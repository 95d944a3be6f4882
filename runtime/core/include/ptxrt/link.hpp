// assemble() and link() of toolchain/link.hpp, with the types for loading their results.
#pragma once

#include "ptxrt/compile.hpp"
#include "ptxrt/load.hpp"
#include "ptxrt/toolchain/link.hpp"
