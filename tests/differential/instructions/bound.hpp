// How far the emulator's result may be from a GPU's.
#pragma once

#include <cstdint>

#include "differential/instructions/form.hpp"

namespace ptxrt::test {

bool is_approximate(const Form& form);

/// Whether the results differ by no more than the PTX manual's bound on the GPU's error, plus half
/// an ulp for the emulator's. NaNs and infinities must be the same bits. `a` is the first operand.
bool within_bound(const Form& form, std::uint64_t a, std::uint64_t emulated, std::uint64_t on_gpu);

}  // namespace ptxrt::test
