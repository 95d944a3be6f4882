// Everything in the runtime.
#pragma once

#include "ptxrt/argument.hpp"
#include "ptxrt/buffer.hpp"
#include "ptxrt/bundle.hpp"
#include "ptxrt/compile.hpp"
#include "ptxrt/context.hpp"
#include "ptxrt/device.hpp"
#include "ptxrt/driver_error.hpp"
#include "ptxrt/error.hpp"
#include "ptxrt/function.hpp"
#include "ptxrt/image.hpp"
#include "ptxrt/load.hpp"
#include "ptxrt/log.hpp"
#include "ptxrt/module.hpp"
#include "ptxrt/stream.hpp"
