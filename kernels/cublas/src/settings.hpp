// The environment variables, which are read once, at the first call.
#pragma once

namespace ptxrt::cublas {

enum class Mode { automatic, always, off };

struct Settings {
  Mode mode;
  bool reports;  ///< Prints a summary at exit.
  bool logs;     ///< Logs each call.

  /// One of NVIDIA's variables gives cuBLAS other arithmetic for this type.
  bool overrides_f32_math;
  bool overrides_f64_math;
};

const Settings& settings();

}  // namespace ptxrt::cublas
