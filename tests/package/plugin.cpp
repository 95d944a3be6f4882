#include <ptxrt/kernels/matmul.hpp>
#include <ptxrt/ptxrt.hpp>

extern "C" float plugin_square(float value) {
  ptxrt::set_log_level(ptxrt::LogLevel::debug);
  const std::array in{value};
  std::array<float, 1> out{};
  ptxrt::matmul(ptxrt::Context(), {1, 1, 1}, in, in, out);
  return out[0];
}
