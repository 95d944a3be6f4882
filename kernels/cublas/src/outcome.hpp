#pragma once

namespace ptxrt::cublas {

/// What became of a call. Each value after `failed` is a reason to pass it on to the real library.
enum class Outcome {
  taken,
  failed,  ///< A launch failed after D may have changed, so the call cannot be repeated.
  turned_off,
  small,
  other_type,
  other_math,
  device_scalars,
  other_feature,
  irregular,
  no_context,
  unmeasured_card,
  no_gain,
  no_workspace,
  error,
};

}  // namespace ptxrt::cublas
