#pragma once

#include "api/context.hpp"

namespace ptxrt::emulator {

/// The graph that has this node. Throws CUDA_ERROR_INVALID_VALUE if none does.
Graph& graph_with(Context& context, CUgraphNode node);

}  // namespace ptxrt::emulator
