// ptxrt-fit-model: times the GEMM variants on a GPU, fits the device model to those times, and
// prints the result in the form of kernels/common/src/h100_timings.inc.
#include <iostream>
#include <random>

#include "fit.hpp"
#include "support/format.hpp"

namespace ptxrt::ops::gemm {
namespace {

using support::format;

struct Problem {
  MatmulShape shape;
  MatmulBatch batch;
};

/// Sides are log-uniform up to 32768, and half of them are multiples of 32. Some operands are
/// transposed, and every fourth problem is a batch. The limits on the size keep the measurement
/// short.
std::vector<Problem> random_problems(Size count) {
  std::mt19937 engine(1);
  std::uniform_real_distribution<double> exponent(0, 15);
  const auto side = [&] {
    const auto size = static_cast<Size>(std::exp2(exponent(engine)));
    return engine() % 2 == 0 ? size : ceil_div(size, 32) * 32;
  };
  std::vector<Problem> problems;
  while (problems.size() < count) {
    const MatmulShape shape{side(), side(), side(), engine() % 4 == 0, engine() % 4 == 0};
    const Size batch = engine() % 4 == 0 ? Size{2} << engine() % 12 : 1;
    const Size work = batch * shape.m * shape.n * shape.k;
    const Size largest =
        batch * std::max({shape.m * shape.n, shape.m * shape.k, shape.k * shape.n});
    if (work >= Size{1} << 20U && largest <= Size{1} << 25U) problems.push_back({shape, {batch}});
  }
  return problems;
}

template <Real T>
void measure(const Blas& blas, const Problem& problem, std::vector<Sample>& samples) {
  const auto& [shape, batch] = problem;
  for (const Trial& trial : blas.tune_batched<T>(shape, batch).trials) {
    if (trial.status == TrialStatus::measured)
      samples.push_back(
          {describe(data_type_of<T>, shape, {}, batch), trial.variant, 1000 * trial.ms});
  }
}

void fit_to(const Device& device) {
  if (device.is_emulated())
    throw Error(ErrorKind::no_device, "the model describes a GPU, not the emulator");
  const Blas blas{Context(device)};
  const auto problems = random_problems(200);

  // Every fourth problem is kept out of the fit, to judge it.
  std::vector<Sample> training;
  std::vector<Sample> held_out;
  for (Size i = 0; i < problems.size(); ++i) {
    std::cerr << format("\rtiming problem {} of {}", i + 1, problems.size());
    measure<float>(blas, problems[i], i % 4 == 0 ? held_out : training);
    measure<double>(blas, problems[i], i % 4 == 0 ? held_out : training);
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
