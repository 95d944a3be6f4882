// NVRTC reads this file too, so it includes nothing.
#pragma once

namespace ptxrt::ops {

/// std::size_t, for host and device code alike.
using Size = decltype(sizeof(0));

}  // namespace ptxrt::ops
