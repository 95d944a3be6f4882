// The header generator of toolchain/bind.hpp, with all of compile.hpp.
#pragma once

#include "ptxrt/compile.hpp"
#include "ptxrt/toolchain/bind.hpp"
