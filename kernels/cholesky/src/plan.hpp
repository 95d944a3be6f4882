// What the plan functions in plans/ make.
#pragma once

#include "common/device_model.hpp"
#include "common/plan.hpp"
#include "desc.hpp"
#include "device/lapack_params.hpp"

namespace ptxrt::ops::potrf {

using Launcher = std::function<void(const View<std::byte>& a, const View<std::byte>& workspace,
                                    const Stream& stream)>;

/// A plan function leaves the name empty, and gives a rank, not a time, as the cost.
using Plan = BasicPlan<Launcher>;
using LoadedPlan = BasicLoadedPlan<Launcher>;

using PlanFunction = Plan(const CholeskyDesc& desc, const DeviceModel& device,
                          const Variant& variant);

}  // namespace ptxrt::ops::potrf
