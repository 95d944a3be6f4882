#include <iostream>
#include <ptxrt/ptxrt.hpp>

#include "built_kernels.hpp"
#include "second_value_kernels.hpp"
#include "value_kernels.hpp"
#include "плюс_kernels.hpp"
#include "ядро_kernels.hpp"

int main() try {
  const ptxrt::Context gpu;
  const auto x = gpu.zeros<unsigned>(1);
  const auto variant = [&](const ptxrt::Bundle& bundle) {
    return gpu.load(bundle.select(gpu.device(), "WORD=unsigned int"));
  };
  const BuiltKernels built(gpu);
  ValueKernels(variant(ValueKernels::bundle())).set({}, x);
  SecondValueKernels(variant(SecondValueKernels::bundle())).add({}, x);
  built.add({}, x);

  // PTX with two real architectures is embedded as itself and two cubins.
  const bool has_cubins =
      Kernels::bundle().entries().size() == 3 && плюсKernels::bundle().entries().size() == 3;
  return x.download()[0] == 32 && has_cubins ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
