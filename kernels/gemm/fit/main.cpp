// ptxrt-fit-model: times the GEMM variants on a GPU, fits the device model to those times, and
// prints the result in the form of kernels/common/src/h100_timings.inc.
#include <iostream>
#include <random>

#include "fit.hpp"
#include "support/format.hpp"

namespace ptxrt::ops::gemm {
namespace {

using support::format;

/// Sides are log-uniform up to 32768, and half of them are multiples of 32. The limits on the size
/// keep the measurement short.
std::vector<MatmulShape> random_shapes(Size count) {
  std::mt19937 engine(1);
  std::uniform_real_distribution<double> exponent(0, 15);
  const auto side = [&] {
    const auto size = static_cast<Size>(std::exp2(exponent(engine)));
    return engine() % 2 == 0 ? size : ceil_div(size, 32) * 32;
  };
  std::vector<MatmulShape> shapes;
  while (shapes.size() < count) {
    const MatmulShape shape{side(), side(), side()};
    const Size work = shape.m * shape.n * shape.k;
    const Size largest = std::max({shape.m * shape.n, shape.m * shape.k, shape.k * shape.n});
    if (work >= Size{1} << 20U && largest <= Size{1} << 23U) shapes.push_back(shape);
  }
  return shapes;
}

template <Real T>
void measure(const Blas& blas, const MatmulShape& shape, std::vector<Sample>& samples) {
  for (const Trial& trial : blas.tune<T>(shape).trials) {
    if (trial.status == TrialStatus::measured)
      samples.push_back({describe(data_type_of<T>, shape), trial.variant, 1000 * trial.ms});
  }
}

void fit_to(const Device& device) {
  if (device.is_emulated())
    throw Error(ErrorKind::no_device, "the model describes a GPU, not the emulator");
  const Blas blas{Context(device)};
  const auto shapes = random_shapes(200);

  // Every fourth shape is kept out of the fit, to judge it.
  std::vector<Sample> training;
  std::vector<Sample> held_out;
  for (Size i = 0; i < shapes.size(); ++i) {
    std::cerr << format("\rtiming shape {} of {}", i + 1, shapes.size());
    measure<float>(blas, shapes[i], i % 4 == 0 ? held_out : training);
    measure<double>(blas, shapes[i], i % 4 == 0 ? held_out : training);
  }

  DeviceModel model = DeviceModel::of(device);
  const double error_before = rms_log_error(model, held_out);
  model.timings = fit_timings(model, training);
  std::cerr << format(
      "\n{}: fitted to {} times. On {} other times, the RMS log error is {:.3f}, against {:.3f} "
      "with the built-in timings.\n",
      device.name(), training.size(), held_out.size(), rms_log_error(model, held_out),
      error_before);
  std::cout << to_source(model.timings);
}

}  // namespace
}  // namespace ptxrt::ops::gemm

int main(int count, char** /*arguments*/) {
  if (count > 1) {
    std::cerr << "usage: ptxrt-fit-model > TIMINGS.inc\nPTXRT_DEVICE chooses the GPU\n";
    return 2;
  }
  try {
    ptxrt::ops::gemm::fit_to(ptxrt::Device::preferred());
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "ptxrt-fit-model: " << error.what() << '\n';
    return 3;
  }
}
