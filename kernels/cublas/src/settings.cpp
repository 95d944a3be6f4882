#include "settings.hpp"

#include "support/files.hpp"
#include "support/logging.hpp"

namespace ptxrt::cublas {
namespace {

bool is_on(const char* variable) { return support::environment(variable).value_or("0") != "0"; }

Mode read_mode() {
  const std::string mode = support::environment("PTXRT_CUBLAS").value_or("auto");
  if (mode == "auto") return Mode::automatic;
  if (mode == "always") return Mode::always;
  if (mode != "off") {
    support::log(LogLevel::warning,
                 "PTXRT_CUBLAS={} is not one of auto, always, off; all calls go to cuBLAS", mode);
  }
  return Mode::off;
}

}  // namespace

const Settings& settings() {
  static const Settings read{.mode = read_mode(),
                             .reports = is_on("PTXRT_CUBLAS_REPORT"),
                             .logs = support::logs_at(LogLevel::debug),
                             .overrides_f32_math = is_on("NVIDIA_TF32_OVERRIDE") ||
                                                   is_on("CUBLAS_EMULATE_SINGLE_PRECISION"),
                             .overrides_f64_math = is_on("CUBLAS_EMULATE_DOUBLE_PRECISION")};
  return read;
}

}  // namespace ptxrt::cublas
